import middy, { type MiddyfiedHandler } from '@middy/core';
import httpRouterHandler from '@middy/http-router';
import { type RouteName, routes } from '../../shared/contract/api/routes/index.ts';
import type { ApiContext } from '../../shared/features/context.ts';
import { type InstanceContext, logging } from '../logging/middleware.ts';
import type { AnyHandler, NamedRoute } from './call.ts';
import { handlers } from './handlers/index.ts';
import { authentication } from './middleware/authentication.ts';
import { authorization } from './middleware/authorization.ts';
import { correlation } from './middleware/correlation.ts';
import { errors } from './middleware/errors.ts';
import type { Event, Exchange, Response } from './middleware/exchange.ts';
import { idempotency } from './middleware/idempotency.ts';
import { input } from './middleware/input.ts';
import { reply } from './middleware/reply.ts';
import { room } from './middleware/room.ts';

type Api = MiddyfiedHandler<Event, Response>;

/** A request passes down this list to its handler, and the answer or the error passes back up. */
function serve(instance: InstanceContext<ApiContext>, route: NamedRoute): Api {
  const handle = handlers[route.name] as AnyHandler;
  const chain = middy((_: Event, { wisp: context, caller, input }: Exchange) =>
    handle({ ...caller, context, input }),
  )
    .use(logging(instance, 'request'))
    .use(correlation(route))
    .use(errors(route))
    .use(reply(route))
    // The token is checked before the input, so a stranger learns nothing and costs little.
    .use(authentication(route))
    .use(input(route))
    .use(idempotency(route))
    .use(authorization(route))
    .use(room(route));
  // middy's types cannot say that the middleware makes an `Exchange` of Lambda's context, or a response of an answer.
  return chain as unknown as Api;
}

/** The gateway answers for a route that the stack does not have. */
export function createApi(instance: InstanceContext<ApiContext>): Api {
  const named = (Object.keys(routes) as RouteName[]).map((name) => ({ ...routes[name], name }));
  return httpRouterHandler<Event, Response>(
    named.map((route) => ({
      method: route.method,
      path: route.path,
      handler: serve(instance, route),
    })),
  );
}
