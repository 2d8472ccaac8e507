import type { ComponentType, ReactElement } from 'react';
import { createBrowserRouter, Link, useRouteError, type RouteObject } from 'react-router';
import { Screen } from '../ui/layout.js';
import { Empty, Failure } from '../ui/states.js';
import { Shell } from './shell.js';

/** Each page is fetched when it is first opened. */
function page(path: string, load: () => Promise<{ default: ComponentType }>): RouteObject {
  return { path, lazy: async () => ({ Component: (await load()).default }) };
}

function Broken(): ReactElement {
  const error = useRouteError();
  // After an upgrade the old files are gone, and reloading fetches the new ones.
  return <Failure error={error instanceof Error ? error : new Error(String(error))} retry={() => location.reload()} />;
}

function NotFound(): ReactElement {
  return (
    <Screen title="Not found">
      <Empty title="There is no such page">
        <Link to="/">Go to the overview</Link>
      </Empty>
    </Screen>
  );
}

const PAGES = [
  page('/', () => import('../overview/overview.js')),
  page('/:product?/findings', () => import('../inbox/inbox.js')),
  page('/findings/:id', () => import('../finding/finding-page.js')),
  page('/notifications', () => import('../work/notifications.js')),
  page('/fixes', () => import('../work/approvals.js')),
  page('/fixes/:id', () => import('../work/fix.js')),
  page('/reviews', () => import('../work/reviews.js')),
  page('/scans', () => import('../scans/scans.js')),
  page('/scans/configs', () => import('../scans/configs.js')),
  page('/scans/sources', () => import('../scans/sources.js')),
  page('/scans/:id', () => import('../scans/scan.js')),
  page('/reports', () => import('../reports/reports.js')),
  page('/issues', () => import('../posture/issues.js')),
  page('/issues/:id', () => import('../posture/issue.js')),
  page('/attack-paths', () => import('../posture/attack-paths.js')),
  page('/assets', () => import('../posture/assets.js')),
  page('/assets/:id', () => import('../posture/asset.js')),
  page('/compliance', () => import('../posture/compliance.js')),
  page('/account', () => import('./account.js')),
  page('/organization/:tab?', () => import('../organization/organization.js')),
  { path: '*', Component: NotFound },
];

export const router = createBrowserRouter([
  { Component: Shell, HydrateFallback: () => null, children: [{ ErrorBoundary: Broken, children: PAGES }] },
]);
