import express, { type Express, type RequestHandler } from 'express';
import helmet from 'helmet';
import { isMigrated } from '../core/services/context.js';
import { log } from '../infra/log.js';
import type { Backend } from './backend.js';
import { dashboardRouter, PAGE_POLICY } from './dashboard.js';
import { mcpRouter } from './mcp/http.js';
import { problemHandler, sendProblem } from './problems.js';
import { openApiDocument } from './rest/openapi.js';
import { API_ROOT } from './rest/route.js';
import { restRouter } from './rest/router.js';
import { ROUTES } from './rest/routes/index.js';

function readiness({ context, temporal }: Backend): RequestHandler {
  return async (_request, response) => {
    const [database, workflows] = await Promise.allSettled([isMigrated(context.store), temporal.requireNamespace()]);
    const checks = {
      database: database.status === 'fulfilled',
      migrations: database.status === 'fulfilled' && database.value,
      temporal: workflows.status === 'fulfilled',
    };
    const ready = Object.values(checks).every(Boolean);
    response.status(ready ? 200 : 503).json({ status: ready ? 'ready' : 'not ready', checks });
  };
}

const logRequest: RequestHandler = (request, response, next) => {
  const { method, path } = request;
  const started = performance.now();
  response.on('finish', () =>
    log.debug({ method, path, status: response.statusCode, ms: Math.round(performance.now() - started) }, 'Request'),
  );
  next();
};

export function createApp(backend: Backend): Express {
  const app = express();
  const openApi = openApiDocument(ROUTES, backend.context.publicUrl);
  app.set('trust proxy', backend.trustedProxies).set('etag', false);
  app.use(logRequest, helmet({ contentSecurityPolicy: { useDefaults: false, directives: PAGE_POLICY } }));
  app.get('/healthz', (_request, response) => response.json({ status: 'ok' }));
  app.get('/readyz', readiness(backend));
  app.use([API_ROOT, '/mcp'], (_request, response, next) => {
    response.set('Cache-Control', 'no-store');
    next();
  });
  app.get(['/openapi.json', `${API_ROOT}/openapi.json`], (_request, response) => response.json(openApi));
  app.use(API_ROOT, restRouter(backend, ROUTES));
  app.use('/mcp', mcpRouter(backend));
  app.use(dashboardRouter());
  app.use((_request, response) =>
    sendProblem(response, 404, `There is no such route. ${API_ROOT}/openapi.json lists them.`),
  );
  app.use(problemHandler);
  return app;
}
