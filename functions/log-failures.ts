import type { MiddlewareObj } from '@middy/core';
import type { Log } from '../shared/kernel/context.ts';

/** Logs a failure beside its event, and lets it go on to the function's alarm. These events hold only ids. */
export function logFailures(log: Log): MiddlewareObj {
  return { onError: ({ event, error }) => log.error('cannot handle the event', { event, error }) };
}
