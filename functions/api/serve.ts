import middy, { type MiddyfiedHandler } from '@middy/core';
import httpRouterHandler from '@middy/http-router';
import type { APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2 } from 'aws-lambda';
import type { Route } from '../../shared/contract/api/route.ts';
import type { RouteName } from '../../shared/contract/api/routes/index.ts';
import { ERROR_STATUS, WispError } from '../../shared/contract/errors.ts';
import { writeJson } from '../../shared/contract/text/exact-json.ts';
import type { ApiContext } from '../../shared/features/context.ts';
import { keyedDigest } from '../../shared/kernel/keys.ts';
import { authorize, identify } from './authorize.ts';
import type { Handlers, NamedRoute } from './call.ts';
import { idempotencyKey, parseInput } from './input.ts';
import { json, success } from './reply.ts';
import { diskError, rationRoom } from './room.ts';

type Event = APIGatewayProxyEventV2;
type Response = APIGatewayProxyStructuredResultV2;
export type Api = MiddyfiedHandler<Event, Response>;

/** Each handler's own type is checked against its route in `Handlers`; here the route is any of them. */
type Handler = (call: object) => Promise<unknown>;

/** The gateway answers for a route that the stack does not have. */
export function serve<Name extends RouteName>(
  context: ApiContext,
  routes: Record<Name, Route>,
  handlers: Handlers<Name>,
): Api {
  const entries = (Object.keys(routes) as Name[]).map((name) => {
    const route = { ...routes[name], name };
    const handler = (event: Event): Promise<Response> =>
      answer(context, route, handlers[name] as Handler, event).catch((error: unknown) =>
        failure(context, route, event, error),
      );
    return { method: route.method, path: route.path, handler };
  });
  return middy(httpRouterHandler<Event, Response>(entries));
}

/** The token is checked before the input, so a stranger learns nothing and costs little. */
async function answer(
  context: ApiContext,
  route: NamedRoute,
  handle: Handler,
  event: Event,
): Promise<Response> {
  const caller = await identify(context, route, event.headers.authorization);
  const input = parseInput(route, event);
  // Only a user's change is recorded, so nothing else needs the key.
  const recorded = caller.user && route.method !== 'GET';
  const fingerprint = recorded
    ? keyedDigest(await context.controllerKey(), writeJson([route.name, input]))
    : '';
  const request = { key: idempotencyKey(event) ?? context.newId(), fingerprint };
  const call = { context, input, ...(await authorize(context, route, caller, input, request)) };
  await rationRoom(context, route, caller.user !== undefined);
  // Parsing also strips whatever a record holds beyond what the route promises.
  return success(event, route.output.parse(await handle(call)));
}

async function failure(context: ApiContext, route: Route, event: Event, error: unknown): Promise<Response> {
  const { code, message, hint } =
    error instanceof WispError ? error : await explain(context, route, event.requestContext.requestId, error);
  return json(ERROR_STATUS[code], { error: { code, message: `cannot ${route.action}: ${message}`, hint } });
}

/** A full disk is named at once, since the log that would have the cause cannot be written either. */
async function explain(
  context: ApiContext,
  route: Route,
  requestId: string,
  error: unknown,
): Promise<WispError> {
  context.log.error(`cannot ${route.action}`, { requestId, error });
  const hint = `Its log has the cause, under request ${requestId}.`;
  return (await diskError(context, 'internal')) ?? new WispError('internal', 'the controller failed', hint);
}
