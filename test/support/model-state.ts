// Builds a model's records in memory, for tests of the pure functions that decide from them.

import { applicationOf } from '../../shared/contract/names.ts';
import { MINUTE, SECOND } from '../../shared/contract/text/duration.ts';
import { resolveSettings } from '../../shared/kernel/settings.ts';
import { endsFor } from '../../shared/records/entities/relation.ts';
import { isDisposed } from '../../shared/records/entities/resource.ts';
import { newUnit } from '../../shared/records/entities/unit.ts';
import { emptyState } from '../../shared/records/state/state.ts';

export const NOW = Date.UTC(2026, 0, 1, 12);
const EARLIER = NOW - 10 * MINUTE;

export function removal(fields = {}) {
  const target = { kind: 'model', id: 'shop' };
  return { requests: ['first'], target, since: NOW - MINUTE, user: 'admin', flags: [], ...fields };
}

/** A removal without force. */
export const graceful = removal();
/** Forced, with a millisecond of the hooks' grace left. */
export const inGrace = removal({ forceAt: NOW + 1, abandonAt: NOW + 10 * SECOND });
/** Forced: the hooks' grace has just ended, and the cloud has a millisecond left. */
export const forced = removal({ forceAt: NOW, abandonAt: NOW + 1 });
/** Forced: the wait for the cloud has just ended too. */
export const abandoned = removal({ forceAt: NOW - 10 * SECOND, abandonAt: NOW });

/**
 * Each key of `spec` maps ids to the fields that differ from a healthy record's. `removal` destroys the model, and
 * `namespace` gives it a cloud resource of its own. A unit implies its application and a machine, numbered in order.
 * A machine's or storage's `resource` is a description for `cloudResource`, or `'gone'` once the cloud has confirmed.
 */
export function modelState(spec) {
  const destruction = spec.removal && { removal: spec.removal, attempt: 1, released: [] };
  const model = { uuid: 'uuid', name: 'shop', cloud: 'cloud', cloudType: 'local', config: {}, disabled: [] };
  const state = emptyState({ ...model, config: { ...spec.config }, destruction });
  if (spec.namespace)
    state.model.resource = addResource(state, 'namespace', { kind: 'model', id: 'shop' }, spec.namespace);
  const each = (records, add) => {
    for (const [id, fields] of Object.entries(structuredClone(records ?? {}))) add(state, id, fields);
  };
  each(spec.applications, addApplication);
  each(spec.machines, addMachine);
  each(spec.storage, addStorage);
  each(spec.saas, addSaas);
  each(spec.offers, addOffer);
  each(spec.relations, addRelation);
  each(spec.units, addUnit);
  each(spec.orders, (_, id, application) => state.orders.set(id, { id, application, next: 9, count: 1 }));
  return state;
}

export function observation(spec) {
  return { state: modelState(spec), settings: resolveSettings({}), now: NOW };
}

/** The progress of a unit that has just entered a relation. */
export function enteredProgress(relation, unit) {
  const { endpoint, role, implicit } = endsFor(relation, unit).own;
  const kind = implicit ? 'implicit' : role === 'peer' ? 'peer' : 'regular';
  return { endpoint, kind, seen: {}, seenApplication: 0 };
}

/**
 * The only code here that knows the fields of a cloud resource's record. `life` is `creating`, `ready`, `deleting`,
 * `releasing` or `leftover`, and has been so since `since`. `error` is what the cloud last answered.
 */
function cloudResource(id, kind, owner, { life = 'ready', since = EARLIER, error, enrolled = false }) {
  const state = life === 'leftover' ? 'deleting' : life;

  const exists = life !== 'creating';
  return {
    id,
    kind,
    owner,
    modelUuid: 'uuid',
    modelName: 'shop',
    cloud: 'cloud',
    cloudType: enrolled ? 'manual' : 'local',
    state,
    since,
    requested: true,
    removal: isDisposed({ state }) ? graceful : undefined,
    createdAt: exists ? EARLIER : undefined,
    details: exists ? { location: `/cloud/${id}`, address: '10.0.0.1', login: 'ubuntu@10.0.0.1' } : undefined,
    attempts: error ? 1 : 0,
    lastError: error,
    leftoverSince: life === 'leftover' ? since : undefined,
  };
}

/** Gives the resource's id, such as `vm-0`, `volume-data/0` or `namespace-shop`. */
function addResource(state, kind, owner, description = {}) {
  const id = `${kind === 'machine' ? 'vm' : kind}-${owner.id}`;
  if (description !== 'gone') state.resources.set(id, cloudResource(id, kind, owner, description));
  return id;
}

function addApplication(state, name, { leader, ...fields } = {}) {
  const charm = { id: 'upload', name, revision: 0, origin: { source: 'local' } };
  const versions = { charmVersion: 1, configVersion: 1 };
  const application = { name, charm, ...versions, subordinate: false, storage: [], relations: [], ...fields };
  state.applications.set(name, application);
  if (leader) state.leaders.set(name, { unit: leader, machine: '0' });
  return application;
}

function applicationIn(state, name) {
  return state.applications.get(name) ?? addApplication(state, name);
}

/** `agent` is `lost` if it has fallen silent, and `never-heard` if it has never polled. */
function addMachine(state, id, { resource, agent, ...fields } = {}) {
  const resourceId = addResource(state, 'machine', { kind: 'machine', id }, resource);
  const machine = { id, createdAt: EARLIER, resource: resourceId, units: [], ...fields };
  const heardAt = agent === 'lost' ? NOW - 2 * MINUTE : NOW;
  state.machines.set(id, machine);
  state.presence.set(id, agent === 'never-heard' ? {} : { heardAt, leaseUntil: heardAt + 2 * MINUTE });
  return machine;
}

function addStorage(state, id, { resource, ...fields } = {}) {
  const resourceId = addResource(state, 'volume', { kind: 'storage', id }, resource);
  const storage = { id, resource: resourceId, since: EARLIER, ...fields };
  state.storage.set(id, storage);
  return storage;
}

function addSaas(state, name, fields) {
  state.saas.set(name, { id: `id-${name}`, name, controllerName: 'other', relations: [], ...fields });
}

function addOffer(state, name, { consumers = [], application = name, ...fields }) {
  applicationIn(state, application);
  state.offers.set(name, { uuid: `id-${name}`, name, application, endpoints: [], grants: {}, ...fields });
  for (const id of consumers) state.consumers.set(id, { id, offer: name, relations: {}, ended: [] });
}

/** `ends` is `REQUIRER:ENDPOINT PROVIDER:ENDPOINT`, or one end for a peer relation. The provider may be a SAAS. */
function addRelation(state, id, { ends, told, ...fields }) {
  const names = ends.split(' ').map((end) => end.split(':'));
  const [requirer, provider = requirer] = names.map(([application, endpoint], index) => {
    const remote = state.saas.has(application);
    const owner = remote ? state.saas.get(application) : applicationIn(state, application);
    owner.relations.push(Number(id));
    const role = names.length === 1 ? 'peer' : ['requirer', 'provider'][index];
    const subordinate = owner.subordinate === true;
    return { application, endpoint, role, subordinate, remote, implicit: endpoint === 'juju-info' };
  });
  const saas = state.saas.get(provider.application);
  const link = saas && { side: 'consuming', saas: saas.name, saasId: saas.id, poller: 'other', told };
  const scope = requirer.subordinate && requirer !== provider ? 'container' : 'global';
  state.relations.set(id, { id: Number(id), interface: 'any', scope, requirer, provider, link, ...fields });
}

/**
 * A unit has started, and knows its config and who leads, unless its `phase` is `new`. Each of its `relations` is a list
 * of the counterparts whose first data it has seen, or fields of its progress.
 */
function addUnit(state, name, { relations = {}, ...fields }) {
  const application = applicationIn(state, applicationOf(name));
  const principal = state.units.get(fields.principal);
  const id = fields.machine ?? principal?.machine ?? String(state.units.size);
  const settled = { phase: 'started', seenConfig: 1, seenLeader: false };
  const unit = {
    ...newUnit(application, name, id, EARLIER),
    ...(fields.phase !== 'new' && settled),
    ...fields,
  };
  for (const [relation, told] of Object.entries(relations)) {
    const progress = Array.isArray(told)
      ? { seen: Object.fromEntries(told.map((other) => [other, 1])) }
      : told;
    unit.relations[relation] = { ...enteredProgress(state.relations.get(relation), name), ...progress };
  }
  for (const storage of Object.keys(unit.storage))
    (state.storage.get(storage) ?? addStorage(state, storage)).unit = name;
  (state.machines.get(id) ?? addMachine(state, id)).units.push(name);
  principal?.subordinates.push(name);
  state.units.set(name, unit);
}

/** The fields of a unit whose hook began `forMs` ago. */
export function running(hook, forMs = MINUTE) {
  return { run: { id: 'run', hook, startedAt: NOW - forMs } };
}

/** The fields of a unit whose hook has failed, and is due again in 18 seconds. */
export function failed(hook) {
  const times = { since: NOW - 15 * SECOND, retryAt: NOW + 18 * SECOND };
  return { failure: { hook, ...times, attempts: 1, exitCode: 1, output: ['disk full'] } };
}
