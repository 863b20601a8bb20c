// A resource is something in a cloud: a machine, a volume, or what a model itself owns there.
//
//   creating ⇄ stalled
//      ↓
//    ready        Any of these three → deleting or releasing → the record is deleted

import type { Entity } from '../../contract/api/schemas/removal.ts';
import type { PoolAttributes } from '../../contract/api/schemas/storage.ts';
import type { Change } from '../../kernel/change.ts';
import { Collection, ModelCollection } from '../../kernel/store/collection.ts';
import { readRange } from '../../kernel/store/reading.ts';
import type { Store } from '../../kernel/store/store.ts';
import type { CloudPlace } from './cloud.ts';
import type { Removal } from './removal.ts';

export type ModelResourceKind = 'namespace' | 'network' | 'profile';

/** Identifies a resource. A cloud tags what it creates with `id`, and finds the resource again by that tag. */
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
  /** Where a person would look for the resource. On the local cloud, its directory. */
  location: string;
  /** The cloud's own id for a machine, if it gives one. */
  instanceId?: string | undefined;
  /** Where a volume is mounted for its unit, if that differs from `location`. */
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
  /** While the resource is being deleted: what is holding that up. */
  heldBy?: string | undefined;
}

/** The place of a unit's pod or volume. A later unit with the same application and ordinal takes the same seat. */
export interface Seat {
  application: string;
  ordinal: number;
  /** The cloud's name for the pod or volume, which is the same for each unit that takes the seat. */
  name: string;
}

/** How a machine reaches a volume: as a disk at one of these paths, or where the cloud has mounted it. */
export type VolumeAccess = { devices: string[] } | { directory: string };

/** Which machine a disk is on. Each step is recorded before the cloud is asked, and a detachment is never cancelled. */
export type DiskAttachment =
  | { state: 'attaching' | 'detaching'; machine: string; mountPoint?: string }
  | ({ state: 'attached'; machine: string; mountPoint?: string } & VolumeAccess);

/** The state of a machine's firewall. It is absent if no port was ever opened. */
export interface Firewall {
  /** The digest of the rules that were last sent to the cloud. */
  digest: string;
  /** When to send the rules again. Absent once they are known to be in place. */
  dueAt?: number | undefined;
  failures?: number | undefined;
  error?: string | undefined;
}

/** The charms' profiles on a machine. */
export interface Profiles {
  /** By unit: the id of the charm whose profile the cloud last confirmed. A unit whose charm has none is left out. */
  applied: Record<string, string>;
  /** Set from just before the cloud is asked for others, until it confirms them. */
  isChanging?: true | undefined;
}

/** What a resource has in every state. */
export interface ResourceBase extends ResourceRef, CloudPlace, MachineWishes {
  modelName: string;
  owner: Entity;
  /**
   * The id of the model's own resource, such as a namespace.
   * That is created first, and deleting it may delete this one too.
   */
  within?: string | undefined;
  sizeMib?: number | undefined;
  /** For a volume: a copy of its pool's attributes, so that a change to the pool does not reach it. */
  attributes?: PoolAttributes | undefined;
  /** For a volume on an enrolled host: the id of that host's resource. */
  host?: string | undefined;
  /** For a machine on the controller's host: it is a sandbox, whatever the setting says later. */
  isolated?: boolean | undefined;
  seat?: Seat | undefined;
  agentTokenHash?: string | undefined;
  /** For a machine that installs its own agent: when it enrolled or, until then, the last time that it may. */
  firstBootUntil?: number | undefined;
  /** For a model's own resource: when a resource within it was last confirmed released. */
  releasedWithinAt?: number | undefined;
  /** Set just before the first create request. Until then the resource cannot exist in the cloud. */
  requested: boolean;
  /** Until this time a create request may still take effect, so finding the resource absent does not prove it gone. */
  unsettledUntil?: number | undefined;
  /** When the record was created or, in `deleting` and `releasing`, when that state began. */
  since: number;
  /** The tries since the last one that succeeded, the last one's error, and when the next is due. */
  attempts: number;
  lastError?: string | undefined;
  retryAt?: number | undefined;
}

/** Not yet created. `stalled` means that the cloud refused, and nothing more is tried until `retry-provisioning`. */
export interface PendingResource extends ResourceBase {
  state: 'creating' | 'stalled';
  /** The create request from `Cloud.prepare`. Retries send it unchanged until the cloud accepts or refuses it. */
  request?: object | undefined;
  /** How many such requests the cloud has refused. */
  refusals: number;
  /** When the cloud first refused this request in a way that may pass. */
  doubtedSince?: number | undefined;
  details?: undefined;
}

export interface ReadyResource extends ResourceBase {
  state: 'ready';
  details: ResourceDetails;
  createdAt: number;
  attachment?: DiskAttachment | undefined;
  firewall?: Firewall | undefined;
  profiles?: Profiles | undefined;
}

/** Being deleted or released. To release a resource is to remove Wisp's tags and keep its data. */
export interface DisposedResource extends ResourceBase {
  state: 'deleting' | 'releasing';
  removal: Removal;
  /** Absent if the cloud never confirmed that the resource exists. */
  details?: ResourceDetails | undefined;
  /** What is holding up the disposal, as the cloud last reported it. */
  heldBy?: string | undefined;
  /** A user has allowed the next try, and only that one, to strip finalizers. */
  strip?: boolean | undefined;
  /** Set once the owner no longer waits for the resource, which makes it a leftover. */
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

/** Resets the backoff, so that the next try is due at once. */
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
    const { createdAt: _, attachment: __, firewall: ___, profiles: ____, ...base } = resource;
    return base;
  }
  const { request: _, refusals: __, doubtedSince: ___, ...base } = resource;
  return base;
}

/** The resource's kind, as messages name it. */
export function kindOf({ kind, seat }: Resource): string {
  return kind === 'machine' && seat ? 'pod' : kind;
}

export function saveResource(change: Change, resource: Resource): void {
  change.put(resources.key(resource.modelUuid, resource.id), resource);
}

/**
 * The resources within `parent` that are not being deleted.
 * Each must be confirmed released before `parent` may be deleted.
 */
export async function keptWithin(store: Store, parent: Resource): Promise<Resource[]> {
  if (parent.owner.kind !== 'model') return [];
  const all = await readRange(store, resources.range(parent.modelUuid));
  return all.filter(({ within, state }) => within === parent.id && state !== 'deleting');
}
