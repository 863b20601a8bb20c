import type * as z from 'zod';

/**
 * Who may call a route.
 * - `public`: anyone. `registration`: whoever has a one-time registration token.
 * - `user`: any user. `superuser`: a controller admin.
 * - `read`, `write`, `admin`: a user with that access to the model in the path.
 * - `agent`: a machine's agent. `consumer`: a controller that consumes one offer.
 */
export type Access =
  'public' | 'registration' | 'user' | 'superuser' | 'read' | 'write' | 'admin' | 'agent' | 'consumer';

/** The contract of one route. The client, the handlers, the stack and the OpenAPI document all read it. */
export interface Route {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** `{name}` stands for the input field of that name. */
  path: `/v1/${string}`;
  access: Access;
  /** Its handler calls a cloud, so the function that has the clouds' libraries serves it. */
  reachesCloud?: true;
  /** Completes "cannot ...", and titles the route in the OpenAPI document. */
  action: string;
  description?: string;
  /** Fields that are not in the path travel in the query of a GET or DELETE, and otherwise in the JSON body. */
  input: z.ZodObject;
  output: z.ZodType;
}

export const IDEMPOTENCY_HEADER = 'idempotency-key';

export function pathFields(route: Route): string[] {
  return [...route.path.matchAll(/\{(\w+)\}/g)].map(([, name = '']) => name);
}

export function hasBody(route: Route): boolean {
  return route.method !== 'GET' && route.method !== 'DELETE';
}
