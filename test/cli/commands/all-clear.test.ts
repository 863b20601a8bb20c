// No command that looks at a model calls it well or empty while something is wrong.

import { rm } from 'node:fs/promises';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { readStatus } from '../../../shared/contract/api/paging.ts';
import { MINUTE } from '../../../shared/contract/text/duration.ts';
import { CLOUD_GRACE } from '../../../shared/records/entities/removal.ts';
import { makeScratch } from '../../support/cli.ts';
import { charm, startControlPlane } from '../../support/control-plane.ts';
import { recordOf, runWisp, useHome } from '../../support/in-process-cli.ts';
import { MemoryStore } from '../../support/memory-store.ts';
import { FAILS } from '../../support/played-agent.ts';

let plane, home;
beforeAll(async () => {
  [plane, home] = await Promise.all([startControlPlane({ store: new MemoryStore() }), makeScratch()]);
  useHome(home, [recordOf(plane, 'dev')]);
});
afterEach(() => {
  plane.cloud.heal();
  vi.restoreAllMocks();
});
afterAll(async () => {
  await plane.stop();
  await rm(home, { recursive: true });
});

async function say(command) {
  const { stdout, stderr, error } = await runWisp(command.split(' '));
  return [stdout, stderr, error].join('');
}
const json = async (command) => JSON.parse(await say(`${command} --format json`));

test("the controller's troubles are in every view, which needs no write", async () => {
  const trouble = 'the disk of /data is full: make room on it';
  await plane.addModel({}, 'calm');
  await plane.settle();
  expect(await say('status -m calm')).toMatch(/Model "calm" is empty\.\n$/);
  vi.spyOn(plane.context, 'troubles').mockResolvedValue([trouble]);
  const write = vi.spyOn(plane.context.store, 'write').mockRejectedValue(new Error('no space left'));

  for (const command of [
    'status -m calm',
    'status -m calm --format yaml',
    'why -m calm',
    'models',
    'show-model calm',
    'show-controller',
  ]) {
    expect(await say(command), command).toContain(trouble);
  }
  expect(await say('status -m calm error')).not.toContain('Nothing matches');
  expect(await say('wait-for model calm --timeout 1ms')).toMatch(/timed out.*"status":"error".*is full/s);
  expect(await json('status -m calm')).toMatchObject({
    model: { 'model-status': { current: 'error', message: trouble } },
    health: { level: 'fault', problems: [{ kind: 'controller', message: trouble }] },
    controller: { troubles: [trouble] },
  });
  expect(await plane.client.call('health', {})).toEqual({ status: 'degraded' });
  expect(write).not.toHaveBeenCalled();
});

test('a unit in error is found, and shows through an application that its leader calls active', async () => {
  const model = await plane.addModel({ 'automatically-retry-hooks': false }, 'shop');
  await model.deploy('db', charm(), { units: 2 });
  const setStatus = async (machine, application, status) => {
    const unit = `db/${machine}`;
    await model.agent(machine).poll();
    await plane.settle();
    const hook = await model.agent(machine).begin(unit);
    await model
      .agent(machine)
      .client.call('setStatus', { unit, run: hook.run, application, status, message: '' });
    await hook.finish();
  };
  await setStatus(0, true, 'active');
  await setStatus(1, false, 'blocked');
  expect(await say('status -m shop')).toMatch(/^db +active .*\(1 unit blocked\)$/m);
  expect(await say('wait-for application db -m shop')).toContain('Needs attention:\n  unit db/1: blocked\n');
  expect(await say('status -m shop error')).toMatch(
    /Nothing matches\.\n\nThe model needs attention: unit db\/1/,
  );

  await model.runHooks(undefined, (unit) => (unit === 'db/1' ? FAILS : undefined));
  const { applications, machines } = await json('status -m shop error');
  expect([Object.keys(applications.db.units), Object.keys(machines)]).toEqual([['db/1'], ['1']]);
  expect(await say('wait-for application db -m shop --timeout 1ms')).toMatch(
    /"status":"error".*unit db\/1: hook failed/s,
  );
});

test('leftovers are shown wherever their machine or storage would have been', async () => {
  const model = await plane.addModel({}, 'littered');
  await model.deploy('db', charm({ storage: [{ name: 'data' }] }));
  plane.cloud.refusal = 'access denied';
  await model.remove('application', 'db', { force: true, noWait: true }, { destroyStorage: true });
  await plane.settle();
  await plane.skip(CLOUD_GRACE);

  const ofMachine = /machine 0 +delete machine +error +\/cloud\/\w+ +access denied/;
  const ofStorage = /storage data\/0 +delete volume +error +\/cloud\/\w+ +access denied/;
  for (const [command, ...expected] of [
    ['status', ofMachine, ofStorage],
    ['status error', ofMachine, ofStorage],
    ['status data/0', ofStorage],
    ['machines', ofMachine],
    ['storage', ofStorage],
    ['why', /2 leftovers/],
    ['why data/0', /1 leftover:.*the volume of storage data\/0/s],
    [
      'wait-for machine 0 --query life=="dead"',
      /has been removed\nNeeds attention:\n {2}leftover \w+: access denied\n$/,
    ],
  ]) {
    const said = await say(`${command} -m littered`);
    for (const pattern of expected) expect(said, command).toMatch(pattern);
    expect(said, command).not.toMatch(/is empty|has no|Nothing/);
  }
  const { leftovers, health } = await json('status -m littered');
  expect([Object.keys(leftovers).length, health.level]).toEqual([2, 'fault']);
  expect(await readStatus(plane.client, 'littered', 1)).toMatchObject({ leftovers, health });
  expect(Object.values((await json('storage -m littered')).leftovers)).toMatchObject([{ kind: 'volume' }]);
  expect(await say('models')).toMatch(/^littered .* 2 leftovers$/m);
  expect((await json('show-model littered')).littered['leftover-count']).toBe(2);

  await model.call('destroyModel', { force: true, timeoutMs: 0 });
  await model.untilDestruction(({ phase }) => phase === 'done');
  expect(await say('models')).toContain('2 leftovers may still exist');
  expect(await say('wait-for model littered --query life=="dead"')).toContain('WARNING 2 leftovers');
});

test('a destroy needs attention from its deadline on, though its cloud reports no error', async () => {
  const model = await plane.addModel({}, 'late');
  await model.call('addMachines');
  await plane.settle();
  plane.cloud.stuck = true;
  await model.call('destroyModel', { timeoutMs: 5 * MINUTE });
  await plane.settle();
  expect((await model.status()).health).toMatchObject({ level: 'leaving', problems: [] });
  await plane.skip(5 * MINUTE);
  expect((await model.status()).health).toMatchObject({
    level: 'blocked',
    problems: [{ current: 'overdue' }],
  });
  expect(await say('models')).toMatch(/^late .*destroying.*the deadline has passed$/m);
});
