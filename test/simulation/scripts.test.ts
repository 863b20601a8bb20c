// The simulator's world, scripted: for races and waits that real engines and real time cannot stage.

import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../shared/contract/text/duration.ts';

import { consume } from '../support/consuming.ts';
import { longestFailover, longestLostWakeUp } from './delays.ts';
import { inModel, template } from './in-model.ts';
import { planFor } from './plan.ts';
import { runSteps } from './run.ts';

const WITH_DISK = { storage: [{ name: 'data', count: 1 }] };

test('one seed fixes every commit of a run, whatever ran before it', async () => {
  const traceOf = async (seed) => (await runSteps(planFor(seed), { template, verbose: true })).trace;
  const [first, other, again] = [await traceOf(1), await traceOf(2), await traceOf(1)];
  expect(again).toEqual(first);
  expect(other).not.toEqual(first);
});

test('a new disk is attached once it is made', () =>
  inModel('lagging', async ({ model, deploy, sleep }) => {
    await deploy('db', WITH_DISK);
    await sleep(2 * MINUTE);
    expect(model.of('unit').get('db/0').storage['data/0']).toEqual({
      attached: true,
      mountPoint: '/var/lib/juju/storage/data/0',
    });
  }));

test('a disk that loses its unit before it is made costs no work until it has another', () =>
  inModel('lagging', async ({ model, call, deploy, remove, sleep, stored }) => {
    await deploy('db', WITH_DISK);
    await remove('unit', 'db/0');
    await sleep(10 * MINUTE);
    expect(stored('work').map(({ value }) => value.work.kind)).toEqual(['housekeeping']);

    await call('addUnits', { application: 'db', attachStorage: ['data/0'] });
    await sleep(2 * MINUTE);
    expect(model.of('unit').get('db/1').storage['data/0']).toEqual({
      attached: true,
      mountPoint: '/var/lib/juju/storage/data/0',
    });
  }));

test('a machine that is removed before the cloud lists it is not taken for gone', () =>
  inModel('lagging', async ({ site, model, call, remove, sleep }) => {
    await sleep(MINUTE);
    site.faults.start('cloud-lists-late', 1, HOUR);
    await call('addMachines', { count: 10 });
    await sleep(10 * SECOND);
    expect([...site.things.values()].some(({ listedAt }) => listedAt > Date.now() + 5 * SECOND)).toBe(true);

    for (const id of [...model.of('machine').keys()]) await remove('machine', id);
    await sleep(10 * MINUTE);
    expect([...site.things.values()].map(({ kind }) => kind)).toEqual(['network']);
  }));

test("a model's network goes on as soon as the leftover disk that held it is released", () =>
  inModel('lagging', async ({ site, model, call, deploy, sleep }) => {
    const left = () => [...model.of('resource').values()].map(({ kind }) => kind);
    await deploy('db', WITH_DISK);
    await sleep(2 * MINUTE);
    site.faults.start('cloud-refuses', 1, HOUR);
    model.askedToRemove.add(`model ${model.uuid}`);
    await call('destroyModel', { force: true, timeoutMs: 0, storage: 'release' });
    await sleep(59 * MINUTE);
    expect(left().sort()).toEqual(['machine', 'network', 'volume']);

    while (left().includes('volume')) await sleep(SECOND);
    await sleep(30 * SECOND);
    expect(left()).not.toContain('network');
  }));

test('the lease of a worker that crashed after its last step is erased', () =>
  inModel('prompt', async ({ site, call, sleep, stored }) => {
    const isLeasedAndDone = () =>
      stored('work-leases').some(({ sk }) => !stored('work').some((mark) => mark.sk.startsWith(sk)));
    site.faults.strikes = (fault) => fault === 'crash' && isLeasedAndDone();
    site.faults.start('crash', 1, SECOND);
    await call('addMachines');
    await sleep(10 * SECOND);
    delete site.faults.strikes;
    expect(isLeasedAndDone()).toBe(true);

    await sleep(HOUR + 5 * MINUTE);
    expect(isLeasedAndDone()).toBe(false);
  }));

test('an upload that arrives after its model was purged is deleted, though the worker heard of it late', () =>
  inModel('prompt', async ({ site, model, call, sleep }) => {
    await sleep(10 * SECOND);
    site.faults.start('lost-event', 1, SECOND);
    const { url } = await call('startUpload', { sha256: 'a'.repeat(64), size: 1 });
    await sleep(2 * SECOND);
    await call('destroyModel');
    await sleep(5 * MINUTE);
    expect(model.outcome.purged).toBe(true);

    site.blobs.add(url);
    await sleep(HOUR);
    expect([...site.blobs]).toEqual([]);
  }));

describe('a steady wait starts no timer:', () => {
  test.each([
    ['a machine that the cloud refuses', 'cloud-refuses', ({ call }) => call('addMachines')],
    ['a machine that is never deleted', 'cloud-never-deletes', ({ remove }) => remove('machine', '0')],
    [
      'a leftover',
      'cloud-never-deletes',
      ({ remove }) => remove('machine', '0', { force: true, noWait: true }),
    ],
    [
      'a destroy that is held up',
      'cloud-never-deletes',
      ({ call }) => call('destroyModel', { timeoutMs: 2 * HOUR }),
    ],
  ])('%s, which is still tried', (name, fault, act) =>
    inModel('prompt', async (scene) => {
      const { world, site, model, call, sleep } = scene;
      await call('addMachines');
      await sleep(MINUTE);
      site.faults.start(fault, 1, 3 * HOUR);
      await act(scene);
      await sleep(10 * MINUTE);
      const tries = () => Math.max(...[...model.of('resource').values()].map(({ attempts }) => attempts));
      const [timers, before] = [world.tally.counts.timers, tries()];
      await sleep(30 * MINUTE);
      expect(world.tally.counts.timers).toBe(timers);
      expect(tries() - before).toBeGreaterThanOrEqual(name === 'a leftover' ? 2 : 29);
    }),
  );
});

test('a quiet offer within one controller starts no timer, and its consumer still follows it', () =>
  inModel('prompt', async ({ world, site, model, call, deploy, sleep }) => {
    await deploy('db');
    await call('addOffer', { application: 'db', endpoints: ['sql'] });
    const consuming = await site.client.call('addModel', { name: 'two', cloud: 'prompt' });
    const plane = { client: site.client, uuid: site.uuid };
    await consume({ from: plane, into: plane, url: site.url, offer: 'one.db', model: consuming });
    await sleep(20 * MINUTE);
    const { timers } = world.tally.counts;
    await sleep(30 * MINUTE);
    expect(world.tally.counts.timers).toBe(timers);
    const shown = () => site.records.model(consuming.uuid).of('proxy').get('db').status.message;
    expect(shown()).not.toContain('lost');
    site.things.get(model.of('machine').get('0').resource).agent.life.end({ isAnnounced: true });
    await sleep(MINUTE + 6.5 * MINUTE);
    expect(shown()).toContain('lost');
  }));

describe('with the settings of AWS', () => {
  const PHASES = 6;

  test('a follower takes over within a minute of a crash, and 90 s of silence', async () => {
    expect(await longestFailover('crash', PHASES)).toBeLessThanOrEqual(MINUTE);
    expect(await longestFailover('silence', PHASES)).toBeLessThanOrEqual(90 * SECOND);
  });

  test('a lost wake-up delays a task by at most 6 minutes', async () => {
    expect(await longestLostWakeUp(PHASES)).toBeLessThanOrEqual(6 * MINUTE);
  });
});
