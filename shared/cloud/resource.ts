import type { Entity } from '../api/schemas/removal.ts';
import type { Change } from '../controller/change.ts';
import type { Model } from '../model/model.ts';
import type { ModelState } from '../model/state.ts';
import { Collection, ModelCollection } from '../store/collection.ts';
import { readRange } from '../store/reading.ts';
import type { Store } from '../store/store.ts';
import type { Removal } from '../teardown/removal.ts';
import type { Attachment } from './attachment.ts';
import {
  type CloudPlace,
  type MachineWishes,
  placeOf,
  type ResourceDetails,
  type ResourceRef,
} from './cloud.ts';
import type { Firewall } from './firewall.ts';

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

const ID_LENGTH = 12;

/** Short, because people type it. The last group of a UUID is all random. */
export function newResourceId(change: Change): string {
  return change.context.newId().slice(-ID_LENGTH);
}

export function requestResource(
  change: Change,
  model: Model,
  request: Pick<Resource, 'kind' | 'owner' | 'sizeMib' | 'pod' | 'claim' | keyof MachineWishes>,
  elsewhere: Partial<Resource> = {},
): string {
  const id = newResourceId(change);
  change.put(resources.key(model.uuid, id), {
    ...request,
    id,
    modelUuid: model.uuid,
    modelName: model.name,
    ...placeOf(model),
    within: model.resource,
    ...elsewhere,
    goal: 'create',
    goalSince: change.now,
    attempts: 0,
  });
  change.wake({ kind: 'resource', model: model.uuid, id });
  return id;
}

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

export function resourceOfMachine(state: ModelState, machine: string): Resource | undefined {
  return state.resources.get(state.machines.get(machine)?.resource ?? '');
}

export function resourceOfStorage(state: ModelState, storage: string): Resource | undefined {
  return state.resources.get(state.storage.get(storage)?.resource ?? '');
}
