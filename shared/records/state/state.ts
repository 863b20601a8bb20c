import type { EntityKind } from '../../contract/api/schemas/removal.ts';
import type { ControllerSettings } from '../../contract/stack/settings.ts';
import type { Context } from '../../kernel/context.ts';
import { partitionOf } from '../../kernel/store/collection.ts';
import { readItems } from '../../kernel/store/reading.ts';
import type { Item, Store } from '../../kernel/store/store.ts';
import {
  type Application,
  applicationStatuses,
  applications,
  type UnitOrder,
  unitOrders,
  type WorkloadStatus,
} from '../entities/application.ts';
import { type Leader, leaders } from '../entities/leader.ts';
import { type Machine, machines, type Presence, presences } from '../entities/machine.ts';
import { isRemoved, type Model } from '../entities/model.ts';
import {
  type Consumer,
  type ConsumerPresence,
  consumerPresences,
  consumers,
  type Offer,
  offers,
} from '../entities/offer.ts';
import { type Relation, relations } from '../entities/relation.ts';
import { isLeftover, type Resource, resources } from '../entities/resource.ts';
import { type Saas, saases } from '../entities/saas.ts';
import { type Storage, storages } from '../entities/storage.ts';
import { type Unit, units } from '../entities/unit.ts';

/** A model's records by id: all of them, or only those around one unit. Decisions are pure functions of this. */
export interface ModelState {
  model: Model;
  applications: Map<string, Application>;
  applicationStatuses: Map<string, WorkloadStatus>;
  leaders: Map<string, Leader>;
  machines: Map<string, Machine>;
  offers: Map<string, Offer>;
  consumers: Map<string, Consumer>;
  consumerPresence: Map<string, ConsumerPresence>;
  orders: Map<string, UnitOrder>;
  saas: Map<string, Saas>;
  relations: Map<string, Relation>;
  storage: Map<string, Storage>;
  units: Map<string, Unit>;
  presence: Map<string, Presence>;
  resources: Map<string, Resource>;
}

/** A model's state and the time at which to judge it, since whether an agent is lost depends on the time. */
export interface Observation {
  state: ModelState;
  settings: ControllerSettings;
  now: number;
}

/**
 * A query is not a snapshot, so the order matters. The model is read first, parents sort before their children, and
 * resources come last. No child is added to a dying parent, so a reader that sees a parent dying then sees every
 * child that the parent still has.
 */
export async function loadModelState(store: Store, model: Model): Promise<ModelState> {
  const entities = await readItems(store, partitionOf('model', model.uuid));
  const [heartbeats, cloud] = await Promise.all([
    readItems(store, partitionOf('presence', model.uuid)),
    readItems(store, resources.range(model.uuid)),
  ]);
  return stateOf(model, entities, heartbeats, cloud);
}

/** Like `loadModelState`, in the same order, but without heartbeats, which planning a removal does not need. */
export async function loadForPlanning(
  store: Store,
  model: Model,
): Promise<{ state: ModelState; items: Item[] }> {
  const entities = await readItems(store, partitionOf('model', model.uuid));
  const cloud = await readItems(store, resources.range(model.uuid));
  return { state: stateOf(model, entities, [], cloud), items: entities.concat(cloud) };
}

function stateOf(model: Model, entities: Item[], heartbeats: Item[], cloud: Item[]): ModelState {
  return {
    model,
    applications: applications.pick(entities),
    applicationStatuses: applicationStatuses.pick(entities),
    leaders: leaders.pick(entities),
    machines: machines.pick(entities),
    offers: offers.pick(entities),
    consumers: consumers.pick(entities),
    consumerPresence: consumerPresences.pick(heartbeats),
    orders: unitOrders.pick(entities),
    saas: saases.pick(entities),
    relations: relations.pick(entities),
    storage: storages.pick(entities),
    units: units.pick(entities),
    presence: presences.pick(heartbeats),
    resources: resources.pick(cloud),
  };
}

export async function observeModel(context: Context, model: Model): Promise<Observation> {
  // Taken first, so that a slow read cannot make a lease look lapsed.
  const now = context.now();
  const state = isRemoved(model) ? emptyState(model) : await loadModelState(context.store, model);
  return { state, settings: context.settings, now };
}

export function emptyState(model: Model): ModelState {
  return stateOf(model, [], [], []);
}

/** The records of each kind of entity that a model holds. */
export function entitiesOf(state: ModelState): Record<Exclude<EntityKind, 'model'>, Map<string, unknown>> {
  const {
    applications: application,
    units: unit,
    relations: relation,
    machines: machine,
    offers: offer,
  } = state;
  return { application, unit, relation, machine, offer, storage: state.storage, saas: state.saas };
}

export function hasEntities(state: ModelState): boolean {
  return Object.values(entitiesOf(state)).some((records) => records.size > 0);
}

/** The model's own resource, such as its namespace, unless that is confirmed gone or has become a leftover. */
export function ownResource({ model, resources }: ModelState): Resource | undefined {
  const resource = resources.get(model.resource ?? '');
  return isLeftover(resource) ? undefined : resource;
}

export function isEmpty(state: ModelState): boolean {
  return !hasEntities(state) && !ownResource(state);
}
