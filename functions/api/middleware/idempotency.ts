import { IDEMPOTENCY_HEADER } from '../../../shared/contract/api/route.ts';
import { WispError } from '../../../shared/contract/errors.ts';
import { writeJson } from '../../../shared/contract/text/exact-json.ts';
import { keyedDigest } from '../../../shared/kernel/keys.ts';
import { transactOnce } from '../../../shared/kernel/requests.ts';
import type { NamedRoute } from '../call.ts';
import type { Event, Middleware } from './exchange.ts';

/**
 * Gives a user's handler `once`. The answer is stored in the same transaction as the change, which Powertools'
 * idempotency cannot do: it records around the handler, so a crash in between would run the change again.
 */
export function idempotency({ name, method }: NamedRoute): Middleware {
  return {
    async before({ event, context: { wisp, caller, input } }): Promise<void> {
      const given = idempotencyKey(event);
      if (!caller.user) return;
      const fingerprint =
        method === 'GET' ? '' : keyedDigest(await wisp.controllerKey(), writeJson([name, input]));
      const request = { user: caller.user.name, key: given ?? wisp.newId(), fingerprint };
      caller.once = (decide) => transactOnce(wisp, request, decide);
    },
  };
}

function idempotencyKey(event: Event): string | undefined {
  const key = event.headers[IDEMPOTENCY_HEADER];
  if (key === undefined || /^[\w.:-]{1,100}$/.test(key)) return key;
  throw new WispError('invalid-request', `${IDEMPOTENCY_HEADER} takes up to 100 letters, digits and "_.:-"`);
}
