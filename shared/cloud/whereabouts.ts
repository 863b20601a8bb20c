// Where a resource is and why it has not gone, also when its cloud has never described it.

import { isoTime } from '../text/words.ts';
import { TAGS } from './ec2/tags.ts';
import { claimName, podName } from './kubernetes/names.ts';
import { awaitedOfAgent } from './manual/cause.ts';
import type { Resource } from './resource.ts';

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
