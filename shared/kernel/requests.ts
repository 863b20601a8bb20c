import { WispError } from '../contract/errors.ts';
import { type Change, transact } from './change.ts';
import type { Context } from './context.ts';
import { Collection } from './store/collection.ts';

/** Identifies a request by its idempotency key, which a client sends again when it retries. */
export interface RequestIdentity {
  user: string;
  key: string;
  /** A hash of the route and its input. */
  fingerprint: string;
}

export const requests = new Collection<{ fingerprint: string; at: number; result: unknown }>('requests');

/** Commits the result with the change, so a repeated request gets the first one's answer and changes nothing. */
export function transactOnce<Result>(
  context: Context,
  { user, key, fingerprint }: RequestIdentity,
  decide: (change: Change) => Promise<Result>,
): Promise<Result> {
  const record = requests.key(`${user}#${key}`);
  return transact(context, async (change) => {
    const earlier = await change.get(record);
    if (earlier && earlier.fingerprint !== fingerprint) {
      const hint = 'Use a new key for each new request.';
      throw new WispError('invalid-request', 'this idempotency key was used for another request', hint);
    }
    if (earlier) return earlier.result as Result;
    const result = await decide(change);
    change.put(record, { fingerprint, at: change.now, result });
    return result;
  });
}
