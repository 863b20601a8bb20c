// Where a resource is and why it has not gone, also when its cloud has never described it.

import { can, providerOf } from '../../clouds/registry.ts';
import { isoTime } from '../../contract/text/words.ts';
import { isDisposed, isWanted, type Resource } from '../../records/entities/resource.ts';

/** Where a person would look for the resource. */
export function whereIs(resource: Resource): string {
  return resource.details?.location ?? providerOf(resource).whereIs(resource);
}

/** Why the resource is not confirmed gone, apart from any error. */
export function whatHolds(resource: Resource): string | undefined {
  const heldBy = isDisposed(resource) ? resource.heldBy : undefined;
  const named = heldBy ?? awaitedOfAgent(resource) ?? lateCreation(resource);
  if (named !== undefined || resource.lastError !== undefined) return named;
  return isWanted(resource) || resource.attempts === 0
    ? 'its cloud is yet to answer'
    : 'its cloud has not yet confirmed it';
}

/**
 * What an enrolled host's agent has yet to do to remove the resource.
 * Undefined if the removal does not depend on an agent.
 */
export function awaitedOfAgent(resource: Resource): string | undefined {
  const { kind, state, details } = resource;
  if (!can(resource, 'enrolled-hosts') || !details || (kind === 'volume' && state !== 'deleting'))
    return undefined;
  const task = kind === 'machine' ? 'uninstall itself' : `delete ${details.location}`;
  return `the agent on ${details.address} is yet to ${task}`;
}

function lateCreation({ unsettledUntil }: Resource): string | undefined {
  if (unsettledUntil === undefined) return undefined;
  return `a request to create it may still land, so it cannot be confirmed before ${isoTime(unsettledUntil)}`;
}
