import { join } from 'node:path';
import express, { Router } from 'express';
import { PACKAGE_ROOT } from '../infra/package.js';

export const PAGE_POLICY = {
  defaultSrc: ["'self'"],
  baseUri: ["'none'"],
  formAction: ["'self'"],
  frameAncestors: ["'none'"],
  objectSrc: ["'none'"],
};

export function dashboardRouter(): Router {
  return Router()
    .use(['dashboard/public', 'dashboard/dist'].map((folder) => express.static(join(PACKAGE_ROOT, folder))))
    .get(['/findings{/:id}', '/scans/:id', '/fixes/:id'], (_request, response) =>
      response.sendFile('dashboard/public/index.html', { root: PACKAGE_ROOT }),
    );
}
