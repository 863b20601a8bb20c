import type { RouteName } from '../../../shared/contract/api/routes/index.ts';
import type { NamedRoute } from '../call.ts';
import type { Middleware } from './exchange.ts';

/** What a watch, a wait, the dashboard, a monitor or another controller asks again and again. */
const POLLS: ReadonlySet<RouteName> = new Set([
  'health',
  'identity',
  'proveIdentity',
  'showController',
  'listModels',
  'listLeftovers',
  'listRemoteControllers',
  'status',
  'why',
  'readLog',
  'destruction',
  'removalProgress',
  'showOperation',
  'showTask',
] as const);

/** The gateway's request id becomes the correlation id, so its access log, an error reply and the work all share one. */
export function correlation({ name, access }: NamedRoute): Middleware {
  return {
    before({ event, context: { wisp } }): void {
      wisp.trace.follow(event.requestContext.requestId);
      wisp.trace.isRoutine = access === 'agent' || access === 'consumer' || POLLS.has(name);
      wisp.trace.note({ route: name });
    },
  };
}
