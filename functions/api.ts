import { agentRoutes } from '../shared/api/routes/agent.ts';
import { agentHandlers } from './api/handlers/agent.ts';
import { serve } from './api/serve.ts';
import { keyedContext, once, secret, variable } from './context.ts';

const context = {
  ...keyedContext('api'),
  clouds: {},
  adminSecret: secret('adminSecret'),
  socketUrl: variable('socketUrl'),
};

// Polls and hooks are nearly all requests, and their bursts are what starts new instances. Other routes load when first called.
const everyRoute = once(async () => (await import('./api/router.ts')).createApi(context));

export const handler = serve(context, agentRoutes, agentHandlers, everyRoute);
