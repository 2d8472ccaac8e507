import { join } from 'node:path';
import express, { Router } from 'express';
import { PACKAGE_ROOT } from '../infra/package.js';

const BUILT = join(PACKAGE_ROOT, 'dashboard/dist');
const NOT_A_PAGE = /^\/(api|static|\.well-known)(\/|$)/i;

/** Only our own files, nothing inline, and no way to turn a string into markup or code. */
export const PAGE_POLICY = {
  defaultSrc: ["'none'"],
  scriptSrc: ["'self'"],
  styleSrc: ["'self'"],
  imgSrc: ["'self'"],
  fontSrc: ["'self'"],
  connectSrc: ["'self'"],
  baseUri: ["'none'"],
  formAction: ["'none'"],
  frameAncestors: ["'none'"],
  requireTrustedTypesFor: ["'script'"],
  trustedTypes: ["'none'"],
};

export function dashboardRouter(): Router {
  return Router()
    .use('/static', express.static(join(BUILT, 'static'), { immutable: true, maxAge: '1y' }))
    .use(express.static(BUILT))
    .get('/{*page}', (request, response, next) => {
      if (NOT_A_PAGE.test(request.path) || !request.accepts('html')) next();
      else response.sendFile('index.html', { root: BUILT });
    });
}
