import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { MINUTE } from '../../../../shared/contract/text/duration.ts';
import { handleTick, reconcileSchedule } from '../../../../shared/features/cross-model/schedule.ts';
import { consume } from '../../../support/consuming.ts';
import { charm, startControlPlane, until } from '../../../support/control-plane.ts';
import { strayRecords } from '../../../support/stray-records.ts';

let near, far, offer, models;

beforeAll(async () => {
  [near, far] = await Promise.all([startControlPlane(), startControlPlane()]);
  const offering = await far.addModel();
  await offering.deploy('pg', charm({ provides: { sql: 'sql' } }), { units: 0 });
  await offering.call('addOffer', { application: 'pg', endpoints: ['sql'] });
  offer = `${offering.name}.pg`;
  models = [await near.addModel(), await near.addModel()];
});
afterAll(() => Promise.all([near.stop(), far.stop()]));

const schedules = () => near.context.schedules.list();
const add = (model) => consume({ from: far, offer, into: near, model });
const remove = (model, force = true) => model.remove('saas', 'db', { force, noWait: force });
const isConsuming = async (model) => (await model.status())['application-endpoints'] !== undefined;

test('a tick of an old schedule deletes that one, never the newer, and sends nothing', async () => {
  await add(models[0]);
  await near.settle();
  const [old] = await schedules();
  await remove(models[0]);
  await near.settle();
  await add(models[0]);
  await near.settle();
  const [current] = await schedules();
  expect(current.generation).not.toBe(old.generation);

  await near.context.schedules.create(old);
  await handleTick(near.context, old);
  expect(await schedules()).toEqual([current]);
  await remove(models[0]);
  await near.settle();

  let requests = 0;
  far.faults.beforeRequest = () => void requests++;
  await near.context.schedules.create(current);
  await near.engines.tick();
  await near.settle();
  far.faults.beforeRequest = undefined;
  expect([await schedules(), requests]).toEqual([[], 0]);
});

test('the sweep repairs a missing schedule and a stray one', async () => {
  await add(models[0]);
  await near.settle();
  const [wanted] = await schedules();
  await near.context.schedules.delete(wanted);
  near.faults.dropEvents = true;
  const heard = near.engines.events.worker.length;
  await near.context.schedules.create({ controller: randomUUID(), generation: '0'.repeat(12) });
  await until(() => expect(near.engines.events.worker.length).toBeGreaterThan(heard));
  near.faults.dropEvents = false;
  await near.skip(0);
  expect(await schedules()).toEqual([wanted]);
  await remove(models[0]);
  await near.settle();
});

test('a consume that lands while the last removal is being reconciled keeps a schedule', async () => {
  await add(models[0]);
  await near.settle();
  let raced;
  // Holds the commit that would forget the controller, after it has found no reference.
  const { store } = near.context;
  const write = store.write.bind(store);
  store.write = async (writes) => {
    if (writes.some(({ action, key }) => action === 'delete' && key.pk === 'remote-controllers')) {
      raced ??= add(models[1]);
      await raced;
    }
    return write(writes);
  };
  await remove(models[0]);
  await until(() => expect(raced).toBeDefined());
  await near.settle();
  delete store.write;
  expect(await schedules()).toHaveLength(1);
  await remove(models[1]);
  await near.settle();
});

test('a controller that hangs delays no other', async () => {
  const slow = await startControlPlane();
  onTestFinished(() => slow.stop());
  const offering = await slow.addModel();
  await offering.deploy('pg', charm({ provides: { sql: 'sql' } }), { units: 0 });
  await offering.call('addOffer', { application: 'pg', endpoints: ['sql'] });
  const [polled, answer] = [Promise.withResolvers(), Promise.withResolvers()];
  slow.faults.beforeRequest = ({ body = '' }) => {
    if (!body.includes('proof')) return undefined;
    polled.resolve();
    return answer.promise;
  };
  await consume({ from: slow, offer: `${offering.name}.pg`, into: near, model: models[1] });
  await polled.promise;

  await add(models[0]);
  const lastPolls = async () =>
    Object.fromEntries(
      (await near.client.call('listRemoteControllers', {})).items.map(({ uuid, lastPoll }) => [
        uuid,
        lastPoll,
      ]),
    );
  await until(async () =>
    expect(await lastPolls()).toEqual({ [far.uuid]: expect.any(String), [slow.uuid]: undefined }),
  );
  answer.resolve();
  for (const model of models) await remove(model);
  await near.settle();
});

/** Makes the controller's calls to AWS fail as a crash would: the nth from now, either before or after it lands. */
function crashes({ context }) {
  let armed;
  const wrapped = [
    [context.store, ['write', 'erase']],
    [context.bus, ['announce']],
    [context.schedules, ['create', 'delete', 'list']],
  ].flatMap(([target, names]) =>
    names.map((name) => {
      const real = target[name].bind(target);
      target[name] = async (...words) => {
        const crash = armed && armed.after-- === 0 ? armed : undefined;
        const result = crash && !crash.lands ? undefined : await real(...words);
        if (crash) throw new Error('crash');
        return result;
      };
      return () => delete target[name];
    }),
  );
  return {
    arm: (crash) => {
      armed = crash && { ...crash };
    },
    restore: () => wrapped.map((restore) => restore()),
  };
}

const action = fc.record({
  act: fc.constantFrom('consume', 'consume', 'remove', 'force', 'tick', 'reconcile'),
  model: fc.nat(1),
});
/** The actions of one step run at the same time, and the next step does not wait for the work that they leave. */
const step = fc.record({
  actions: fc.array(action, { minLength: 1, maxLength: 2 }),
  crash: fc.option(fc.record({ after: fc.nat(8), lands: fc.boolean() }), { nil: undefined }),
});

// WISP_SEED=N WISP_RUNS=N runs other sequences. A failure prints its seed and its shrunk steps.
test('consume, remove and crash in any order end with a schedule exactly when there is a consumer', async () => {
  const faults = crashes(near);
  const everListed = [];
  const acts = {
    consume: add,
    remove: (model) => remove(model, false),
    force: remove,
    tick: () => Promise.all(everListed.slice(-2).map((tick) => handleTick(near.context, tick))),
    reconcile: () => reconcileSchedule(near.context, { id: far.uuid }),
  };
  const heal = async () => {
    faults.arm(undefined);
    await until(async () => {
      // Past any lease or backoff that a crash left. Both clocks move, as real ones would.
      await far.skip(2 * MINUTE);
      await near.skip(2 * MINUTE);
      expect(await strayRecords(near.engines.directory)).toEqual([]);
    });
  };
  const outcomes = new Set();

  const property = fc.asyncProperty(fc.array(step, { minLength: 2, maxLength: 6 }), async (steps) => {
    for (const { actions, crash } of steps) {
      faults.arm(undefined);
      everListed.push(...(await schedules()));
      faults.arm(crash);
      await Promise.allSettled(actions.map(({ act, model }) => acts[act](models[model])));
    }
    await heal();
    const consumers = (await Promise.all(models.map(isConsuming))).filter(Boolean).length;
    expect(await schedules()).toHaveLength(Math.min(consumers, 1));
    const listed = (await near.client.call('listRemoteControllers', {})).items;
    expect(listed.flatMap((controller) => controller.consumers)).toHaveLength(consumers);
    outcomes.add(consumers);

    await Promise.allSettled(models.map((model) => remove(model)));
    await heal();
    expect(await schedules()).toEqual([]);
  });
  await fc.assert(property, {
    seed: Number(process.env.WISP_SEED ?? 1),
    numRuns: Number(process.env.WISP_RUNS ?? 12),
  });
  faults.restore();
  expect([...outcomes].sort()).toEqual([0, 1, 2]);
}, 600_000);
