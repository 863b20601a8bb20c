// A model on `near` that consumes an offer of a model on `far`. Each test has models of its own.

import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { transact } from '../../shared/kernel/change.ts';
import { runWork } from '../../shared/loops/runner.ts';
import { consume } from './consuming.ts';
import { charm, startControlPlane, until } from './control-plane.ts';
import { MemoryStore } from './memory-store.ts';
import { strayRecords } from './stray-records.ts';

export let near, far, offering, consuming, token;
const started = [];

export const NOW = { force: true, noWait: true };

/** Starts both for the calling file, and checks after each test that its models leave nothing behind. */
export function useTwoControllers() {
  beforeAll(async () => {
    [near, far] = await Promise.all([
      startControlPlane({ store: new MemoryStore() }),
      startControlPlane({ store: new MemoryStore() }),
    ]);
  });
  afterEach(async () => {
    far.faults.beforeRequest = undefined;
    for (const [plane, model] of started.splice(0).reverse()) {
      await plane.client.call('destroyModel', { model: model.uuid, ...NOW }).catch(() => {});
      await model.untilDestruction(({ phase }) => phase === 'done');
    }
    for (const plane of [near, far]) {
      await until(async () =>
        expect(await strayRecords(plane.engines.directory, plane.context.store.records())).toEqual([]),
      );
      expect(plane.errors).toEqual([]);
    }
    expect(await near.context.schedules.list()).toEqual([]);
  });
  afterAll(() => Promise.all([near.stop(), far.stop()]));
}

const anonymous = (traces) => JSON.parse(JSON.stringify(traces).replace(/remote-c\w+/g, 'remote'));
export const saasStatus = async () =>
  (await consuming.status())['application-endpoints']?.db?.['application-status'];

export async function poll(from = far) {
  await from.settle();
  await transact(near.context, async (change) => change.markDue({ kind: 'remote-poll', id: from.uuid }));
  await runWork(near.context, { kind: 'remote-poll', id: from.uuid });
  await near.settle();
}

/** Polls and runs both models' hooks until neither has any due. */
export async function converge(behave, from = far) {
  const traces = {};
  for (let busy = true; busy; ) {
    await poll(from);
    const ran = {
      ...(await offering.runHooks(undefined, behave)),
      ...(await consuming.runHooks(undefined, behave)),
    };
    for (const [unit, hooks] of Object.entries(ran))
      traces[unit] = traces[unit] ? `${traces[unit]} ${hooks}` : hooks;
    busy = Object.keys(ran).length > 0;
  }
  return anonymous(traces);
}

export async function addOfferingModel(from = far) {
  offering = await from.addModel();
  started.unshift([from, offering]);
}

export async function addModels(from = far) {
  await addOfferingModel(from);
  consuming = await near.addModel();
  started.push([near, consuming]);
}

/** `pg/0` is offered as `pg` and consumed as `db`, which `web/0` is integrated with. */
export async function offered({ from = far, as, server = charm({ provides: { sql: 'sql' } }) } = {}) {
  await addModels(from);
  await offering.deploy('pg', server);
  await consuming.deploy('web', charm({ requires: { db: 'sql' } }));
  await offering.call('addOffer', { application: 'pg', endpoints: ['sql'] });
  await Promise.all([offering.runHooks(), consuming.runHooks()]);
  const user = as && from.clientFor(await from.addUser(as));
  if (as) await offering.call('grantOffer', { offer: 'pg', user: as, access: 'consume' });
  const target = { from, offer: `${offering.name}.pg`, into: near, model: consuming, as: user };
  token = await consume({ ...target, integrate: ['web', 'db'] });
}

export async function related(options) {
  await offered(options);
  return converge(undefined, options?.from);
}
