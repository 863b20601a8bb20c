// Reads every record of a controller, and finds those that nothing accounts for.

import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { collectionOf } from '../../shared/records/registry.ts';
import { readSections } from './database.ts';
import { secretRecords } from './secret-records.ts';

export async function readTable(directory) {
  const items = await readSections(directory, { gte: '!table-', lt: '!table.' });
  return items.map(({ pk, sk, json }) => ({ pk: pk.S, sk: sk.S, value: JSON.parse(json.S) }));
}

/** Of both state machines. */
export function readExecutions(directory) {
  return readSections(directory, { gte: '!executions!', lt: '!executions"' });
}

/** History that is meant to outlive what it is about. */
const HISTORY = ['controller', 'users', 'events', 'requests', 'models', 'model-names'];

/** Names each record and blob that belongs to nothing that exists, and is neither stated history nor a leftover. */
export async function strayRecords(directory, records = readTable(directory)) {
  return findStray(await records, (await readdir(join(directory, 'objects'))).length);
}

export function findStray(records, blobCount) {
  const byKey = new Map(records.map(({ pk, sk, value }) => [`${pk} ${sk}`, value]));
  const live = (model) => byKey.has(`models ${model}`) && !byKey.get(`models ${model}`).destruction?.outcome;
  const has = (model, kind, id) => byKey.has(`model#${model} ${kind}#${id}`);
  const application = (model, name) => byKey.get(`model#${model} application#${name}`);
  const referenced = (controller) =>
    records.some(({ pk, sk }) => pk === 'remote-references' && sk.startsWith(controller));
  const charmsInUse = records.flatMap(({ sk, value }) => {
    if (sk.startsWith('resource-files#')) return value.map(({ id }) => id);
    return sk.startsWith('application#') ? [value.charm.id] : [];
  });

  const ofOperation = (model, id) =>
    records.some(
      ({ pk, sk, value }) =>
        pk === `data#${model}` && sk.startsWith('operation#') && value.receivers[id - value.id - 1],
    );

  const belongs = {
    application: () => true,
    machine: (model, id) => has(model, 'machine', id),
    relation: (model, id, { provider, requirer }) =>
      [provider, requirer].every(
        (end) => end.remote || application(model, end.application)?.relations.includes(Number(id)),
      ),
    storage: (model, _, { unit }) => unit === undefined || has(model, 'unit', unit),
    unit: (model, id, { machine }) => application(model, id.split('/')[0]) && has(model, 'machine', machine),
    leader: (model, id, { unit }) => application(model, id) && (!unit || has(model, 'unit', unit)),
    'application-status': application,
    config: application,
    description: application,
    'resource-files': application,
    'leader-settings': application,
    'charm-state': (model, id) => has(model, 'unit', id),
    stamp: (model, id) => application(model, id) || has(model, 'relation', id.slice(1)),
    proxy: () => true,
    sync: (model, id) => has(model, 'relation', id),
    offer: (model, _, value) => application(model, value.application),
    'offer-consumer': (model, _, { offer }) => has(model, 'offer', offer),
    consumer: (model, id) => has(model, 'offer-consumer', id),
    charm: (_, id) => charmsInUse.includes(id),
    history: (model, id) => has(model, 'unit', id),
    'earlier-history': (model, id) => has(model, 'unit', id),
    connection: (model, id) => has(model, 'machine', id),
    shipment: (model, id) => has(model, 'machine', id),
    bag: (model, id) => has(model, 'relation', id.split('#')[0]),
    ...secretRecords(byKey),
    operation: (_, __, { pruned }) => !pruned,
    task: ofOperation,
    'task-output': ofOperation,
    'task-log': ofOperation,
    'storage-pool': () => true,
    sequence: () => true,
    batch: () => true,
  };

  function accountedFor({ pk, sk, value }) {
    const [partition, model] = pk.split('#');
    const [, kind, id] = /^([^#]*)#?(.*)$/.exec(sk);
    if (!collectionOf({ pk, sk })) return false;
    if (HISTORY.includes(pk) || pk === 'clouds' || pk === 'credentials') return true;
    if (pk === 'remote-references')
      return byKey.get(`model#${value.model} proxy#${value.saas}`)?.id === value.saasId;
    if (pk === 'remote-controllers' || pk === 'remote-polls') return referenced(sk);
    if (pk === 'work' && value.work.kind === 'remote-poll') return referenced(value.work.id);
    if (pk === 'work' && value.work.kind === 'secret-holder')
      return byKey.has(`data#${value.work.model} secret-holding#${value.work.id}`);
    if (pk === 'tokens' && value.kind === 'consumer')
      return has(value.model, 'offer-consumer', value.consumer);
    if (pk === 'tokens')
      return value.kind !== 'agent' || value.tombstone || has(value.model, 'machine', value.machine);
    if (pk === 'hosts') return byKey.has(`resources#${value.modelUuid} resource#${sk}`);
    if (pk === 'leftovers') return byKey.has(`resources#${value.model} resource#${sk}`);
    if (pk === 'work') return value.work.kind === 'housekeeping' || byKey.has(`leftovers ${value.work.id}`);
    if (partition === 'resources' && value.owner.kind === 'model' && live(model)) return true;
    if (partition === 'resources')
      return byKey.has(`leftovers ${id}`) || has(model, value.owner.kind, value.owner.id);
    return live(model) && belongs[kind]?.(model, id, value);
  }

  const stray = records.filter((record) => !accountedFor(record)).map(({ pk, sk }) => `${pk} ${sk}`);
  if (blobCount !== charmsInUse.length) stray.push(`${blobCount} blobs for ${charmsInUse.length} charms`);
  return stray;
}
