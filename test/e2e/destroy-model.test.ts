// Each row of the teardown contract, through the CLI with real agents.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { tryLock } from '../../shared/contract/host/lock.ts';
import { Charms } from '../support/charms.ts';
import { eventually, startController } from '../support/cli.ts';
import { expectNoResidue } from '../support/residue.ts';

const charms = new Charms();
const released = [];
let wisp;

beforeAll(async () => {
  wisp = await startController();
});
afterEach(() => expectNoResidue(wisp, { released }));
afterAll(async () => {
  await wisp.stop();
  charms.dispose();
});

/** A model with one application of the same name, whose start hook leaves a daemon running. */
async function running(name, hooks = {}, metadata = {}) {
  const start = 'setsid sleep 1000 >/dev/null 2>&1 &\nstatus-set active';
  await wisp.client.call('addModel', { name });
  await wisp.ok(['deploy', '-m', name, charms.write(name, { metadata, hooks: { start, ...hooks } })]);
  return wisp.untilActive(name, 1);
}

const destroy = (name, flags = '') => `destroy-model ${name} --no-prompt ${flags}`.trim();
const report = (model) => wisp.client.call('destruction', { model });
const SETUP = 'install leader-elected config-changed start';

test('without force, the deadline lists the blockers and the model finishes by itself once they clear', async () => {
  await running('blocked', { stop: 'flag mended || { echo "cannot stop: port busy" >&2; exit 7; }' });
  const result = await wisp.run(destroy('blocked', '--timeout 4s'));
  expect(result.code).toBe(3);
  expect(result.stderr).toMatch(
    /unit blocked\/0: hook "stop" failed with exit code 7[\s\S]*cannot stop: port busy/,
  );
  expect((await wisp.status('blocked')).machines[0]['juju-status']).toMatchObject({
    current: 'started',
    life: 'dying',
  });

  charms.raise('mended');
  await eventually(async () => expect((await report('blocked')).phase).toBe('done'));
  expect(charms.trace('blocked/0')).toMatch(new RegExp(`^${SETUP}( stop){2,} remove$`));
});

test('with force, hooks get their grace and one that hangs is then killed', async () => {
  await running('graced', { remove: 'await_flag never' });
  await wisp.ok('model-config -m graced force-grace=4s');
  const result = await wisp.ok(destroy('graced', '--force --fail-on-leftovers'));
  expect(result.stdout).toContain('hook "remove" has been running for');
  expect(charms.trace('graced/0')).toBe(`${SETUP} stop remove`);
  expect(await wisp.json('events -m graced')).toMatchObject([
    { type: 'removal-requested', user: 'admin', flags: ['--force'] },
    { type: 'hooks-skipped', 'skipped-hooks': ['remove'] },
    { type: 'removed' },
  ]);
});

test('with force, what the cloud cannot delete by the deadline is a leftover until it can', async () => {
  const { machines } = await running('stuck');
  // The local cloud changes a machine only under this lock, so holding it makes the cloud hang.
  const unlock = await tryLock(`resource ${machines[0].directory}`);
  onTestFinished(unlock);
  const result = await wisp.run(destroy('stuck', '--force --no-wait --timeout 3s --fail-on-leftovers'));
  expect(result.code).toBe(4);
  expect(result.stdout).toContain('[cloud-deleting]');
  const [leftover, ...others] = await wisp.json('leftovers');
  expect([leftover, others]).toMatchObject([{ model: 'stuck', location: machines[0].directory }, []]);
  expect(result.stderr).toContain(leftover.id);

  await unlock();
  await eventually(async () => expect((await wisp.client.call('listLeftovers', {})).items).toEqual([]));
  expect(existsSync(machines[0].directory)).toBe(false);
});

test('with force and a timeout of 0, it waits for nothing, warns, and keeps released data', async () => {
  const attached = 'echo precious > "$(storage-get location)/file"';
  const { machines } = await running(
    'instant',
    { '*-attached': attached },
    { storage: { data: { type: 'filesystem' } } },
  );
  process.kill(machines[0]['agent-pid'], 'SIGSTOP');
  const refused = await wisp.run(destroy('instant', '--force --timeout 0'));
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining('--release-storage')]);

  const result = await wisp.ok(destroy('instant', '--force --timeout 0 --release-storage'));
  expect(result.stderr).toMatch(/warning.*2 /i);
  const [{ location }] = (await report('instant')).released;
  released.push(location);
  expect(result.stdout).toContain(location);
  await eventually(async () => expect((await wisp.client.call('listLeftovers', {})).items).toEqual([]));
  expect(readFileSync(join(location, 'file'), 'utf8')).toBe('precious\n');
});

test('force takes over a waiting destroy, and both commands see it end', async () => {
  await running('taken', { stop: 'exit 1' });
  const waiting = wisp.start(destroy('taken'));
  await waiting.untilOutput('hook "stop" failed');
  expect((await wisp.ok(destroy('taken', '--force --no-wait'))).stdout).toContain('Took over');
  expect(await waiting.result).toMatchObject({ code: 0, stdout: expect.stringContaining('is destroyed') });
});

test('a destroy carries on after the controller is killed in the middle of a hook', async () => {
  await running('crashed', { stop: 'await_flag restarted' });
  await wisp.ok(destroy('crashed', '--detach'));
  await eventually(() => expect(charms.trace('crashed/0')).toContain('stop'));
  await wisp.crash();
  charms.raise('restarted');
  await wisp.ok(['start-controller', wisp.name]);
  await eventually(async () => expect((await report('crashed')).phase).toBe('done'));
  expect(charms.trace('crashed/0')).toBe(`${SETUP} stop remove`);
});

test('a forced destroy keeps its deadline across a kill of the controller, with no agent to wake it', async () => {
  const { machines } = await running('resumed');
  process.kill(machines[0]['agent-pid'], 'SIGSTOP');
  await wisp.client.call('destroyModel', { model: 'resumed', force: true, timeoutMs: 6000 });
  await wisp.crash();
  await wisp.ok(['start-controller', wisp.name]);
  await eventually(async () => expect((await report('resumed')).phase).toBe('done'));
  expect(charms.trace('resumed/0')).toBe(SETUP);
});
