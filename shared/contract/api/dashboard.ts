// What the dashboard's page and the CLI that serves it agree on.
import type { RouteName } from './routes/index.ts';

/** All that the page may ask of the controller, as `GET /api/NAME?FIELD=VALUE`. */
export const DASHBOARD_ROUTES = [
  'showController',
  'listModels',
  'status',
  'readLog',
  'why',
  'destruction',
  'listLeftovers',
  'listRemoteControllers',
] as const satisfies RouteName[];
export type DashboardRoute = (typeof DASHBOARD_ROUTES)[number];

/** What `POST /session` gives for the code in a link. */
export interface DashboardSession {
  /** The page's bearer token. It is good for this run of `wisp dashboard` alone. */
  key: string;
  controller: string;
  user: string;
}
