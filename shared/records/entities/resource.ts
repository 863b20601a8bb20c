import type { ClaimPlan, PodPlan } from '../../clouds/kubernetes/names.ts';
import type { Entity } from '../../contract/api/schemas/removal.ts';
import type { Change } from '../../kernel/change.ts';
import { Collection, ModelCollection } from '../../kernel/store/collection.ts';
import { readRange } from '../../kernel/store/reading.ts';
import type { Store } from '../../kernel/store/store.ts';
import type { CloudPlace } from './cloud.ts';
import type { Removal } from './removal.ts';

/**
 * Something in a cloud. The record is written before the cloud is asked for it, needs no other record to be
 * acted on, and is deleted only when the cloud confirms or a user says to forget it.
 */
export interface Resource extends ResourceRef, CloudPlace, MachineWishes {
  modelName: string;
  owner: Entity;
  /** The model's own resource, which is made before this one and may take it along when deleted. */
  within?: string | undefined;
  sizeMib?: number | undefined;
  /** Of a volume on an enrolled host: the resource of that machine. */
  host?: string | undefined;
  goal: 'create' | 'delete' | 'release';
  goalSince: number;
  /** Set with any goal but `create`. */
  removal?: Removal;
  /** A request to create it may still land until then, so finding it absent proves nothing yet. */
  unsettledUntil?: number | undefined;
  createdAt?: number;
  /** See `Cloud.accountId`. Set before the first request to create it. */
  account?: string | undefined;
  /** Of a network: when something within it was last confirmed released. */
  releasedWithinAt?: number | undefined;
  details?: ResourceDetails;
  /** See `Cloud.locate`. Set before the first request to create it. */
  expectedAt?: string | undefined;
  agentTokenHash?: string;
  /** See `Cloud.plan`. */
  plan?: object | undefined;
  refusals?: number | undefined;
  attachment?: Attachment | undefined;
  firewall?: Firewall | undefined;
  /** Tries at the present goal that did not reach it. */
  attempts: number;
  lastError?: string | undefined;
  /** What the cloud last said keeps it from going. */
  heldBy?: string | undefined;
  retryAt?: number | undefined;
  /** Set while its creation waits for `retry-provisioning`. */
  stalled?: boolean | undefined;
  /** Set until the one try that a user has allowed to strip finalizers. */
  strip?: boolean | undefined;
  /** Set once its owner no longer waits for it. */
  leftoverSince?: number;
}

export const resources = new ModelCollection<Resource>('resources', 'resource');

/** Finds leftovers by id, whichever model they came from. */
export const leftoverIndex = new Collection<{ id: string; model: string; since: number }>('leftovers');

export const ID_LENGTH = 12;

/** What its cloud calls it. */
export function kindOf({ kind, pod }: Resource): string {
  return pod ? 'pod' : kind;
}

export function saveResource(change: Change, resource: Resource): void {
  change.put(resources.key(resource.modelUuid, resource.id), resource);
}

/** What must be confirmed released before a model's own resource may be deleted. */
export async function keptWithin(store: Store, holder: Resource): Promise<Resource[]> {
  if (holder.owner.kind !== 'model') return [];
  const all = await readRange(store, resources.range(holder.modelUuid));
  return all.filter(({ within, goal }) => within === holder.id && goal !== 'delete');
}

export type ModelResourceKind = 'namespace' | 'network';

/** Says which resource is meant. A cloud tags what it makes with `id`, and finds it again by that alone. */
export interface ResourceRef {
  id: string;
  kind: 'machine' | 'volume' | ModelResourceKind;
  modelUuid: string;
  /** On Kubernetes, where a machine or a volume has its place. */
  pod?: PodPlan | undefined;
  claim?: ClaimPlan | undefined;
  /** Of a network: lists may still show its tags on what was released, so its deletion must take nothing along. */
  sparing?: boolean | undefined;
}

export interface MachineWishes {
  /** Such as `ubuntu@24.04`. */
  base?: string | undefined;
  /** As `parseConstraints` reads them. */
  constraints?: string | undefined;
}

export interface ResourceDetails {
  /** Where a person would look for it. On the local cloud, its directory. */
  location: string;
  /** Where a volume's unit finds it, if that is not its location. */
  mountPath?: string | undefined;
  address?: string | undefined;
  /** How an enrolled host was reached: `[user@]host[:port]`. */
  login?: string | undefined;
  publicAddress?: string | undefined;
  zone?: string | undefined;
  vpc?: string | undefined;
  /** In Juju's form, such as `arch=amd64 cores=2`. */
  hardware?: string | undefined;
  agentPid?: number | undefined;
  /** What keeps it from going, while it is being deleted. */
  heldBy?: string | undefined;
}

/** Recorded before the cloud is asked. A detachment that has begun is seen through, whatever is wanted by then. */
export type Attachment =
  | { state: 'attaching' | 'detaching'; machine: string }
  | { state: 'attached'; machine: string; devices: string[] };

/** How a machine's firewall stands. A machine without this has never had a port opened. */
export interface Firewall {
  /** Of the rules that were last asked for. */
  digest: string;
  /** When to ask for them again. Absent once they are known to be in place. */
  dueAt?: number | undefined;
  failures?: number | undefined;
  error?: string | undefined;
}
