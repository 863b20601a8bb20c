// Where a resource is and why it has not gone, also when its cloud has never described it.

import { claimName, podName } from '../../clouds/kubernetes/names.ts';
import { TAGS } from '../../contract/stack/ec2-tags.ts';
import { isoTime } from '../../contract/text/words.ts';
import type { Resource } from '../../records/entities/resource.ts';

/** Where a person would look for it. */
export function whereIs(resource: Resource): string {
  const { id, kind, cloud, cloudType, region, modelName, pod, claim } = resource;
  const known = resource.details?.location ?? resource.expectedAt;
  if (known !== undefined) return known;
  if (pod) return `pod ${pod.namespace}/${podName(pod)}`;
  if (claim) return `the volume of claim ${claim.namespace}/${claimName(claim)}`;
  if (kind === 'namespace') return `namespace/${modelName}`;
  const mark = cloudType === 'ec2' ? `${TAGS.resource}=${id}` : id;
  return `cloud "${cloud}"${region ? ` in ${region}` : ''}, tagged ${mark}`;
}

/** Why it is not confirmed gone, short of an error. */
export function whatHolds(resource: Resource): string | undefined {
  const named = resource.heldBy ?? awaitedOfAgent(resource) ?? lateCreation(resource);
  if (named !== undefined || resource.lastError !== undefined) return named;
  return resource.goal === 'create' || resource.attempts === 0
    ? 'its cloud is yet to answer'
    : 'its cloud has not yet confirmed it';
}

function lateCreation({ unsettledUntil }: Resource): string | undefined {
  if (unsettledUntil === undefined) return undefined;
  return `a request to create it may still land, so it cannot be confirmed before ${isoTime(unsettledUntil)}`;
}

/** Undefined unless its removal is up to the agent of an enrolled host. */
export function awaitedOfAgent({ cloudType, kind, goal, details }: Resource): string | undefined {
  if (cloudType !== 'manual' || !details || (kind === 'volume' && goal !== 'delete')) return undefined;
  const task = kind === 'machine' ? 'uninstall itself' : `delete ${details.location}`;
  return `the agent on ${details.address} is yet to ${task}`;
}
