// A resource is something in a cloud: a machine, a volume, or what a model itself owns there.
//
//   creating ⇄ stalled
//      ↓
//    ready        Any of these three → deleting or releasing → the record is deleted

import type { Entity } from '../../contract/api/schemas/removal.ts';
import type { Change } from '../../kernel/change.ts';
import { Collection, ModelCollection } from '../../kernel/store/collection.ts';
import { readRange } from '../../kernel/store/reading.ts';
import type { Store } from '../../kernel/store/store.ts';
import type { CloudPlace } from './cloud.ts';
import type { Removal } from './removal.ts';

export type ModelResourceKind = 'namespace' | 'network';

/** Says which resource is meant. A cloud tags what it makes with `id`, and finds it again by that tag. */
export interface ResourceRef {
  id: string;
  kind: 'machine' | 'volume' | ModelResourceKind;
  modelUuid: string;
  /** JSON that belongs to the resource's cloud. Nothing outside that cloud's folder reads it. */
  payload?: unknown;
}

/** What a user asked of a machine. */
export interface MachineWishes {
  /** Such as `ubuntu@24.04`. */
  base?: string | undefined;
  /** As `parseConstraints` reads them. */
  constraints?: string | undefined;
}

/** What a cloud says of a resource that exists. */
export interface ResourceDetails {
  /** Where a person would look for it. On the local cloud, its directory. */
  location: string;
  /** The cloud's own id for a machine, if it gives one. */
  instanceId?: string | undefined;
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

/** The unit that a pod or its volume is for. A later unit of the same name takes the same seat. */
export interface Seat {
  application: string;
  ordinal: number;
  /** The cloud's name for the pod or volume, which is the same for each unit that takes the seat. */
  name: string;
}

/** Where a disk is. A step is recorded before the cloud is asked, and a detachment that has begun always finishes. */
export type DiskAttachment =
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

/** What a resource has in every state. */
export interface ResourceBase extends ResourceRef, CloudPlace, MachineWishes {
  modelName: string;
  owner: Entity;
  /** The id of the model's own resource, which is made before this one and may take it along when deleted. */
  within?: string | undefined;
  sizeMib?: number | undefined;
  /** Of a volume on an enrolled host: the id of that host's resource. */
  host?: string | undefined;
  seat?: Seat | undefined;
  agentTokenHash?: string | undefined;
  /** Of a model's own resource: when something within it was last confirmed released. */
  releasedWithinAt?: number | undefined;
  /** Set just before the first request to create it. Until then the cloud cannot have it. */
  requested: boolean;
  /** A request to create it may still land until then, so finding it absent proves nothing yet. */
  unsettledUntil?: number | undefined;
  /** When it was first wanted or, once it is being disposed of, when that began. */
  since: number;
  /** The tries since the last one that succeeded, the last one's error, and when the next is due. */
  attempts: number;
  lastError?: string | undefined;
  retryAt?: number | undefined;
}

/** The cloud is being asked for it or, if `stalled`, has refused, and it waits for `retry-provisioning`. */
export interface PendingResource extends ResourceBase {
  state: 'creating' | 'stalled';
  /** From `Cloud.prepare`. It is sent again unchanged until the cloud grants or refuses it. */
  request?: object | undefined;
  /** How many such requests the cloud has refused. */
  refusals: number;
  details?: undefined;
}

export interface ReadyResource extends ResourceBase {
  state: 'ready';
  details: ResourceDetails;
  createdAt: number;
  attachment?: DiskAttachment | undefined;
  firewall?: Firewall | undefined;
}

/** It is being deleted, or released: untagged, with its data kept. */
export interface DisposedResource extends ResourceBase {
  state: 'deleting' | 'releasing';
  removal: Removal;
  /** Absent if the cloud never confirmed that it exists. */
  details?: ResourceDetails | undefined;
  /** What the cloud last said keeps it from going. */
  heldBy?: string | undefined;
  /** Set until the one try that a user has allowed to strip finalizers. */
  strip?: boolean | undefined;
  /** Set once its owner no longer waits for it, which makes it a leftover. */
  leftoverSince?: number | undefined;
}

export type WantedResource = PendingResource | ReadyResource;

/**
 * The record is written before the cloud is asked, needs no other record to be acted on, and is deleted only
 * when the cloud confirms that the resource is gone, or a user says to forget it.
 */
export type Resource = WantedResource | DisposedResource;

export const resources = new ModelCollection<Resource>('resources', 'resource');

/** Finds leftovers by id, whichever model they came from. */
export const leftoverIndex = new Collection<{ id: string; model: string; since: number }>('leftovers');

/** Makes the next try due at once, and the first of its series. */
export const FRESH_TRIES = { attempts: 0, lastError: undefined, retryAt: undefined } as const;

export function isWanted(resource: Resource | undefined): resource is WantedResource {
  return resource !== undefined && !isDisposed(resource);
}

export function isDisposed(resource: Resource | undefined): resource is DisposedResource {
  return resource?.state === 'deleting' || resource?.state === 'releasing';
}

export function isLeftover(
  resource: Resource | undefined,
): resource is DisposedResource & { leftoverSince: number } {
  return isDisposed(resource) && resource.leftoverSince !== undefined;
}

export function toReady(resource: WantedResource, details: ResourceDetails, now: number): ReadyResource {
  if (resource.state === 'ready') return { ...resource, ...FRESH_TRIES, details };
  return { ...baseOf(resource), ...FRESH_TRIES, state: 'ready', details, createdAt: now };
}

export function toDisposed(
  resource: WantedResource,
  state: DisposedResource['state'],
  removal: Removal,
  now: number,
): DisposedResource {
  return { ...baseOf(resource), ...FRESH_TRIES, state, removal, details: resource.details, since: now };
}

function baseOf(resource: WantedResource): ResourceBase {
  if (resource.state === 'ready') {
    const { createdAt: _, attachment: __, firewall: ___, ...base } = resource;
    return base;
  }
  const { request: _, refusals: __, ...base } = resource;
  return base;
}

/** The word for it in messages. */
export function kindOf({ kind, seat }: Resource): string {
  return kind === 'machine' && seat ? 'pod' : kind;
}

export function saveResource(change: Change, resource: Resource): void {
  change.put(resources.key(resource.modelUuid, resource.id), resource);
}

/** What must be confirmed released before a model's own resource may be deleted. */
export async function keptWithin(store: Store, parent: Resource): Promise<Resource[]> {
  if (parent.owner.kind !== 'model') return [];
  const all = await readRange(store, resources.range(parent.modelUuid));
  return all.filter(({ within, state }) => within === parent.id && state !== 'deleting');
}
