import { ERROR_STATUS, WispError } from '../../../shared/contract/errors.ts';
import type { ApiContext } from '../../../shared/features/context.ts';
import type { NamedRoute } from '../call.ts';
import type { Middleware } from './exchange.ts';
import { json } from './reply.ts';
import { diskError } from './room.ts';

/** Answers for whatever was thrown. It sets the response and does not return it, which would skip the log's line. */
export function errors(route: NamedRoute): Middleware {
  return {
    async onError(request): Promise<void> {
      const {
        error,
        context: { wisp },
      } = request;
      if (isOutOfTime(error)) return;
      const isRefusal = error instanceof WispError;
      const { code, message, hint } = isRefusal ? error : await internalError(wisp);
      const status = ERROR_STATUS[code];
      wisp.trace.note({ status, ...(isRefusal && { refusal: code }) });
      request.response = json(status, {
        error: { code, message: `cannot ${route.action}: ${message}`, hint },
      });
    },
  };
}

/** middy throws this just before Lambda's timeout. The change may yet commit, so the gateway's own failure answers. */
function isOutOfTime(error: Error | null): boolean {
  return Object(error?.cause).package === '@middy/core';
}

/** A full disk is named at once, since the log that would have the cause cannot be written either. */
async function internalError(context: ApiContext): Promise<WispError> {
  const hint = `Its log has the cause, under request ${context.trace.id}.`;
  return (await diskError(context, 'internal')) ?? new WispError('internal', 'the controller failed', hint);
}
