import { LIMITS } from '../../contract/limits.ts';
import { cut } from '../../contract/text/cut.ts';
import { MINUTE, SECOND } from '../../contract/text/duration.ts';
import { backoff } from '../../contract/timing.ts';
import type { Change } from '../../kernel/change.ts';
import { type Resource, resources, saveResource } from '../../records/entities/resource.ts';

export interface Setback {
  error?: string | undefined;
  heldBy?: string | undefined;
  stalled?: boolean;
  /** Nothing can appear later that the cloud does not list now. */
  settled?: boolean;
}

/** Records a try that did not reach the goal, and gives the time of the next. */
export async function recordAttempt(
  change: Change,
  tried: Resource,
  { error, heldBy, stalled, settled }: Setback,
): Promise<number | undefined> {
  const resource = await change.get(resources.key(tried.modelUuid, tried.id));
  if (!resource) return undefined;
  if (resource.goal !== tried.goal || resource.strip !== tried.strip) return change.now;
  resource.strip = undefined;
  if (settled) resource.unsettledUntil = undefined;
  if (stalled && resource.plan)
    Object.assign(resource, { plan: undefined, refusals: (resource.refusals ?? 0) + 1 });
  resource.attempts++;
  resource.lastError = error && cut(error, LIMITS.messageLength);
  const longest = resource.leftoverSince === undefined ? MINUTE : 15 * MINUTE;
  resource.heldBy = heldBy && cut(heldBy, LIMITS.messageLength);
  resource.stalled = stalled || undefined;
  resource.retryAt = stalled ? undefined : change.now + backoff(resource.attempts, SECOND, longest);
  // The first try after a late creation can no longer land is the one that confirms.
  const { goal, unsettledUntil = 0, retryAt = 0 } = resource;
  if (goal !== 'create' && unsettledUntil > change.now) resource.retryAt = Math.min(retryAt, unsettledUntil);
  saveResource(change, resource);
  return resource.retryAt;
}
