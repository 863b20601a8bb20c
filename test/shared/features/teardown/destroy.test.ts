import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { DAY, HOUR, MINUTE, SECOND } from '../../../../shared/contract/text/duration.ts';
import { runDestroyTask } from '../../../../shared/features/teardown/workflow.ts';
import { charm, startControlPlane, until } from '../../../support/control-plane.ts';
import { FAILS } from '../../../support/played-agent.ts';
import { strayRecords } from '../../../support/stray-records.ts';

let plane;
beforeAll(async () => {
  plane = await startControlPlane();
});
afterEach(() => {
  plane.cloud.heal();
  Object.assign(plane.faults, { dropEvents: false, repeatEvents: false, beforeTask: undefined });
  expect(plane.errors).toEqual([]);
});
afterAll(() => plane.stop());

async function runningModel(description = charm()) {
  const model = await plane.addModel();
  await model.deploy('app', description);
  await model.runHooks();
  return model;
}
const purged = ({ phase }) => phase === 'done';
const executionOf = (model, attempt) => plane.context.workflows.destroyState({ model: model.uuid, attempt });

/** Ends a destroy that a test left waiting. */
async function finish(model) {
  await model.call('destroyModel', { force: true, noWait: true });
  await model.untilDestruction(purged);
}

describe('without force', () => {
  test('runs the hooks, deletes the machines, frees the name and keeps the outcome', async () => {
    const model = await runningModel();
    expect(await model.call('destroyModel')).toMatchObject({ effect: 'started' });
    expect(await model.runHooks()).toEqual({ 'app/0': 'stop remove' });

    expect(await model.untilDestruction(purged)).toMatchObject({ state: 'removed', leftoverCount: 0 });
    expect(plane.cloud.heldFor(model.uuid)).toEqual([]);
    await until(async () => expect(await strayRecords(plane.engines.directory)).toEqual([]));
    await expect(model.status()).rejects.toMatchObject({ code: 'not-found' });
    expect((await plane.addModel({}, model.name)).uuid).not.toBe(model.uuid);
    expect(await plane.client.call('destruction', { model: model.uuid })).toMatchObject({ state: 'removed' });
  });

  test('gives up at the deadline, abandons nothing, and finishes by itself once the blocker clears', async () => {
    const model = await runningModel();
    await model.call('destroyModel', { timeoutMs: SECOND });
    await model.runHooks(undefined, (_, { name }) => (name === 'stop' ? FAILS : undefined));

    const blocked = await model.untilDestruction(({ state }) => state === 'blocked');
    expect(blocked.causes.blockers).toMatchObject([
      { entity: { id: 'app/0' }, reason: 'hook-failed', hook: 'stop' },
    ]);
    expect(plane.cloud.heldFor(model.uuid)).toHaveLength(1);
    await until(async () => expect(await executionOf(model, 1)).toBe('ended'));

    await model.call('resolveUnit', { unit: 'app/0', retry: false });
    expect(await model.runHooks()).toEqual({ 'app/0': 'remove' });
    await model.untilDestruction(purged);
    expect((await model.events()).map(({ type }) => type)).toEqual([
      'removal-requested',
      'removal-blocked',
      'removed',
    ]);
  });

  test('names a cloud that refuses, and never makes a leftover', async () => {
    const model = await plane.addModel();
    await model.call('addMachines');
    await plane.settle();
    plane.cloud.refusal = 'quota service is down';
    await model.call('destroyModel', { timeoutMs: SECOND });

    const { causes } = await model.untilDestruction(({ state }) => state === 'blocked');
    expect(causes.blockers).toMatchObject([
      { reason: 'cloud-error', message: expect.stringContaining('quota service') },
    ]);
    expect((await plane.client.call('listLeftovers', {})).items).toEqual([]);
    plane.cloud.heal();
    await plane.skip(MINUTE);
    expect(await model.untilDestruction(purged)).toMatchObject({ leftoverCount: 0 });
  });

  test('takes no new children', async () => {
    const model = await runningModel();
    await model.call('destroyModel');
    for (const [route, input] of [
      ['addMachines', {}],
      ['addUnits', { application: 'app' }],
      ['integrate', { endpoints: ['app', 'other'] }],
    ]) {
      await expect(model.call(route, input)).rejects.toMatchObject({ code: 'dying' });
    }
    await expect(plane.addModel({}, model.name)).rejects.toThrow('is still being destroyed');
    await finish(model);
  });
});

describe('with force', () => {
  test('gives hooks half of a short timeout, and at most the grace', async () => {
    for (const [timeoutMs, grace] of [
      [40 * SECOND, 20 * SECOND],
      [undefined, MINUTE],
    ]) {
      const model = await runningModel();
      await model.call('destroyModel', { force: true, timeoutMs });
      const { startedAt, forceAt, deadline } = await model.call('destruction');
      expect(Date.parse(forceAt) - Date.parse(startedAt)).toBe(grace);
      expect(Date.parse(deadline) - Date.parse(startedAt)).toBe(timeoutMs ?? 10 * MINUTE);
      await finish(model);
    }
  });

  test('ends at the deadline when the cloud hangs, and the leftover clears itself', async () => {
    const model = await runningModel();
    plane.cloud.stuck = true;
    await model.call('destroyModel', { force: true, timeoutMs: 2 * SECOND });

    const { leftovers, endedAt, deadline } = await model.untilDestruction(purged);
    expect(Date.parse(endedAt)).toBeGreaterThanOrEqual(Date.parse(deadline));
    expect(leftovers).toMatchObject([
      { kind: 'machine', owner: { id: '0' }, goal: 'delete', model: model.name },
    ]);
    expect((await plane.client.call('listLeftovers', {})).items).toMatchObject([{ id: leftovers[0].id }]);

    plane.cloud.heal();
    await plane.skip(HOUR);
    expect((await plane.client.call('listLeftovers', {})).items).toEqual([]);
    expect(plane.cloud.heldFor(model.uuid)).toEqual([]);
    expect((await model.events()).at(-1)).toMatchObject({ type: 'leftover-cleared' });
  });

  test('with a timeout of 0 lists resources as leftovers before the purge has turned them', async () => {
    const model = await runningModel(charm({ storage: [{ name: 'data' }] }));
    const gate = Promise.withResolvers();
    plane.faults.beforeTask = (task) => task === 'purge' && gate.promise;
    await model.call('destroyModel', { force: true, timeoutMs: 0, storage: 'release' });

    const report = await model.untilDestruction(({ state }) => state === 'removed');
    expect(report).toMatchObject({ phase: 'purge', leftoverCount: 2, released: [{ storage: 'data/0' }] });
    const first = await plane.client.call('listLeftovers', { limit: 1 });
    const second = await plane.client.call('listLeftovers', { limit: 1, cursor: first.next });
    expect([...first.items, ...second.items].map(({ kind, goal }) => `${goal} ${kind}`).sort()).toEqual([
      'delete machine',
      'release volume',
    ]);

    gate.resolve();
    await model.untilDestruction(purged);
    await plane.settle();
    expect(plane.cloud.heldFor(model.uuid)).toEqual([]);
    expect([...plane.cloud.released.values()].map(({ details }) => details.location)).toContain(
      report.released[0].location,
    );
    expect(await model.agent(0).poll()).toMatchObject({ state: 'removed', machine: '0' });
  });

  test('does not choose what happens to storage', async () => {
    const model = await runningModel(charm({ storage: [{ name: 'data' }] }));
    await expect(model.call('destroyModel', { force: true, timeoutMs: 0 })).rejects.toMatchObject({
      code: 'storage-choice-needed',
    });
    expect((await model.call('showModel')).life).toBe('alive');
    await model.call('destroyModel', { storage: 'release' });
    await expect(model.call('destroyModel', { force: true, storage: 'destroy' })).rejects.toThrow(
      'cannot be changed',
    );
    await finish(model);
  });
});

describe('repeating the command', () => {
  test('refuses to release storage that an earlier removal is to destroy', async () => {
    const model = await runningModel(charm({ storage: [{ name: 'data' }] }));
    await model.remove('application', 'app', {}, { destroyStorage: true });
    await model.call('destroyModel');
    await expect(model.call('destroyModel', { force: true, storage: 'release' })).rejects.toThrow(
      'cannot be changed',
    );
    await model.call('destroyModel', { storage: 'destroy' });
    await finish(model);
  });

  test('joins, takes over only for force or a nearer deadline, and never drops force', async () => {
    const model = await runningModel();
    const effects = [];
    for (const flags of [
      { timeoutMs: HOUR },
      {},
      { timeoutMs: 2 * HOUR },
      { timeoutMs: 20 * MINUTE },
      { force: true },
      { force: true },
      {},
      { timeoutMs: 5 * MINUTE },
    ]) {
      effects.push((await model.call('destroyModel', flags)).effect);
      await plane.settle();
    }
    expect(effects.join(' ')).toBe('started joined joined took-over took-over joined joined took-over');
    expect(await model.call('destruction')).toMatchObject({ force: true, attempt: 4 });
    const states = await Promise.all([1, 2, 3, 4].map((attempt) => executionOf(model, attempt)));
    expect(states).toEqual(['ended', 'ended', 'ended', 'running']);
    await finish(model);
  });

  test('fences off a task of the execution that was taken over', async () => {
    const model = await runningModel();
    await model.call('destroyModel');
    await model.call('destroyModel', { force: true });
    for (const task of ['give-up', 'detach', 'purge']) {
      expect(await runDestroyTask(plane.context, task, { model: model.uuid, attempt: 1 })).toMatchObject({
        next: 'done',
      });
    }
    expect(await model.call('destruction')).toMatchObject({ state: 'running', remaining: { units: 1 } });
    await finish(model);
  });

  test('changes nothing in a dry run', async () => {
    const model = await runningModel();
    const { plan } = await model.call('destroyModel', { dryRun: true });
    expect(plan.effects.map(({ entity }) => `${entity.kind} ${entity.id}`)).toEqual([
      'application app',
      'unit app/0',
      'machine 0',
    ]);
    expect((await model.call('showModel')).life).toBe('alive');
    expect(await model.events()).toEqual([]);
  });
});

describe('the state machine', () => {
  test('is replaced when its execution fails', async () => {
    const model = await plane.addModel();
    plane.faults.beforeTask = (_, { attempt }) => {
      if (attempt === 1) throw new Error('broken');
    };
    await model.call('destroyModel');
    await plane.settle();
    await plane.context.workflows.stopDestroy({ model: model.uuid, attempt: 1 });
    await plane.skip(2 * MINUTE);
    expect(await model.untilDestruction(purged)).toMatchObject({ attempt: 2 });
  });

  test('is started by the sweep when the wake-up is lost', async () => {
    const model = await plane.addModel();
    const heard = plane.engines.events.worker.length;
    plane.faults.dropEvents = true;
    await model.call('destroyModel');
    await until(() => expect(plane.engines.events.worker.length).toBeGreaterThan(heard));
    expect(await executionOf(model, 1)).toBe('absent');
    plane.faults.dropEvents = false;
    await plane.engines.sweep();
    await model.untilDestruction(purged);
  });

  test('backs off, so that a day of waiting is few loops', async () => {
    const model = await runningModel();
    await model.call('destroyModel', { timeoutMs: DAY });
    let now = plane.context.now();
    const waits = [];
    for (;;) {
      const decision = await runDestroyTask({ ...plane.context, now: () => now }, 'advance', {
        model: model.uuid,
        attempt: 1,
      });
      if (decision.next !== 'wait') break;
      waits.push(decision.seconds);
      now += decision.seconds * SECOND;
    }
    expect(waits.slice(0, -1)).toEqual(waits.slice(0, -1).sort((left, right) => left - right));
    expect(waits.reduce((sum, seconds) => sum + seconds)).toBeCloseTo(DAY / SECOND, -1);
    expect(waits.length).toBeLessThan(80);
    await finish(model);
  });
});

test('nothing is released twice, though every event comes twice', async () => {
  const model = await plane.addModel();
  await model.deploy('db', charm({ storage: [{ name: 'data' }] }), { units: 3 });
  await model.runHooks();
  const release = vi.spyOn(plane.cloud, 'release');
  plane.faults.repeatEvents = true;
  await model.call('destroyModel', { force: true, noWait: true, storage: 'release' });
  await model.untilDestruction(purged);
  expect(release).toHaveBeenCalledTimes(3);
});
