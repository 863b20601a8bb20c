import { messageOf } from '../../contract/errors.ts';
import { LIMITS } from '../../contract/limits.ts';
import { cut } from '../../contract/text/cut.ts';
import { MINUTE, SECOND } from '../../contract/text/duration.ts';
import { backoff } from '../../contract/timing.ts';
import { transact } from '../../kernel/change.ts';
import type { Context } from '../../kernel/context.ts';
import { retryDelay, UNTIL_NEXT_SWEEP } from '../../kernel/retries.ts';
import {
  isLeftover,
  kindOf,
  type ReadyResource,
  type Resource,
  resources,
  saveResource,
} from '../../records/entities/resource.ts';

/** Every sixth sweep. A cloud that recovers may need one try to delete and, as its lists lag, another to confirm. */
const LONGEST_LEFTOVER_WAIT = 5 * MINUTE + UNTIL_NEXT_SWEEP;

/** Counts an unsuccessful try, and sets the time of the next. `error` is absent if the cloud is only slow. */
export function countAttempt(resource: Resource, error: string | undefined, now: number): number {
  resource.attempts++;
  resource.lastError = error && cut(error, LIMITS.messageLength);
  resource.retryAt =
    now +
    (isLeftover(resource)
      ? backoff(resource.attempts, SECOND, LONGEST_LEFTOVER_WAIT)
      : retryDelay(resource.attempts));
  return resource.retryAt;
}

/** Logs what a cloud threw, and gives the message to store. `action` is such as "create". */
export function reportFailure({ log }: Context, resource: Resource, action: string, error: unknown): string {
  const { id, modelUuid, cloud, attempts } = resource;
  const cause = cut(messageOf(error), LIMITS.messageLength);
  log.warn(`cannot ${action} a ${kindOf(resource)}`, {
    model: modelUuid,
    cloud,
    resource: id,
    attempt: attempts + 1,
    cause,
  });
  return cause;
}

/** Stores fields of a resource, unless it is no longer ready. Gives the time of that change. */
export function amendIfReady(
  context: Context,
  { modelUuid, id }: Resource,
  fields: Partial<ReadyResource>,
): Promise<number> {
  return transact(context, async (change) => {
    const resource = await change.get(resources.key(modelUuid, id));
    if (resource?.state === 'ready') saveResource(change, { ...resource, ...fields });
    return change.now;
  });
}
