import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { AGENT_FILE } from '../agent/scripted-machine.ts';
import { Charms } from '../support/charms.ts';
import { eventually, startController, unitsOf } from '../support/cli.ts';
import { isRunning } from '../support/processes.ts';

const charms = new Charms();
const charm = charms.write('app', {
  options: { round: { type: 'int', default: 0 } },
  hooks: {
    start: 'sleep 300 & note daemon echo $!; status-set active',
    'config-changed': `if flag "hold-$JUJU_MODEL_NAME"; then
        sleep 300 & note child echo $!
        await_flag "go-$JUJU_MODEL_NAME"
        note leader is-leader
        status-set active resumed
      fi
      note round config-get round`,
  },
});
let wisp;
beforeAll(async () => {
  wisp = await startController({ config: { 'agent-lost-after': '3s' } });
});
afterAll(async () => {
  await wisp?.stop();
  charms.dispose();
});

/** Makes a model with one application of the same name. */
async function deploy(name, flags = []) {
  await wisp.ok(`add-model ${name}`);
  await wisp.ok(['deploy', charm, name, ...flags]);
  return wisp.untilActive(name);
}

async function machineOf(id) {
  const { directory, 'agent-pid': pid } = (await wisp.json(`show-machine ${id}`)).machines[id];
  return { directory, pid };
}

const untilRound = (unit, round) => expect.poll(() => charms.note(unit, 'round')).toBe(String(round));
const untilUnit = (unit, expected) =>
  wisp.untilStatus(unit.split('/')[0], (status) => expect(unitsOf(status)[unit]).toMatchObject(expected));

test("a unit's fault is shown and stops no other, and a vanished machine directory is rebuilt", async () => {
  await deploy('disk');
  await wisp.ok('add-unit disk --to 0');
  await wisp.untilActive('disk', 2);
  const { directory } = await machineOf(0);
  // A file in a directory's place stops root too.
  const blocked = join(directory, 'units/disk-0');
  await eventually(() => {
    rmSync(blocked, { recursive: true, force: true });
    writeFileSync(blocked, '');
  });
  await wisp.ok('config disk round=1');
  await untilRound('disk/1', 1);
  await untilUnit('disk/0', {
    'juju-status': { current: 'failed', message: expect.stringContaining(blocked) },
  });
  expect(charms.note('disk/0', 'round')).toBe('0');

  await eventually(() => rmSync(directory, { recursive: true }));
  await untilRound('disk/0', 1);
  await wisp.ok('config disk round=2');
  await Promise.all([untilRound('disk/0', 2), untilRound('disk/1', 2)]);
  await wisp.ok('destroy-model disk --no-prompt');
  expect(charms.trace('disk/0')).toMatch(/^install (?!.*install).* stop remove$/);
  expect([existsSync(directory), isRunning(charms.note('disk/0', 'daemon'))]).toEqual([false, false]);
});

test('hook-timeout kills a hung hook with its children', async () => {
  await deploy('hung');
  charms.raise('hold-hung');
  await wisp.ok('model-config hook-timeout=1s automatically-retry-hooks=false');
  await wisp.ok('config hung round=1');
  await untilUnit('hung/0', { 'workload-status': { current: 'error' } });
  expect(['child', 'daemon'].map((key) => isRunning(charms.note('hung/0', key)))).toEqual([false, true]);
  expect((await wisp.ok('debug-log --limit 20')).stdout).toContain('failed: timed out after 1s');
});

test('a lost leader is shown and replaced, and knows that it no longer leads when it returns', async () => {
  await deploy('lead');
  charms.raise('hold-lead');
  await wisp.ok('config lead round=1');
  await expect.poll(() => charms.note('lead/0', 'child')).toBeDefined();
  charms.lower('hold-lead');
  const { pid } = await machineOf(0);
  process.kill(pid, 'SIGSTOP');
  await wisp.ok('add-unit lead');
  await untilUnit('lead/0', { 'juju-status': { current: 'lost' } });
  await expect.poll(() => charms.trace('lead/1')).toContain('leader-elected');

  charms.raise('go-lead');
  process.kill(pid, 'SIGCONT');
  await expect.poll(() => charms.note('lead/0', 'leader')).toBe('False');
  const units = Object.entries(unitsOf(await wisp.untilActive('lead', 2)));
  expect(units.filter(([, unit]) => unit.leader).map(([name]) => name)).toEqual(['lead/1']);
});

test('an agent that returns after its unit, or its machine, was forced away cleans up and brings nothing back', async () => {
  await deploy('away');
  await wisp.ok('add-unit away --to 0');
  await wisp.untilActive('away', 2);
  const { pid, directory } = await machineOf(0);
  const config = readFileSync(join(directory, 'agent.json'));
  process.kill(pid, 'SIGSTOP');
  await wisp.ok('remove-unit away/0 --force --no-wait --no-prompt --until-gone');
  process.kill(pid, 'SIGCONT');
  await expect.poll(() => existsSync(join(directory, 'units/away-0'))).toBe(false);
  expect(['away/0', 'away/1'].map((unit) => isRunning(charms.note(unit, 'daemon')))).toEqual([false, true]);
  expect(charms.trace('away/0')).not.toContain('stop');

  // The local cloud ends a machine's agent itself, so a copy stands in for a host that it could not reach.
  await wisp.ok('remove-machine 0 --force --no-wait --no-prompt --until-gone');
  const copy = join(wisp.scratch, 'returned');
  mkdirSync(join(copy, 'units/away-1'), { recursive: true });
  writeFileSync(join(copy, 'agent.json'), config);
  await promisify(execFile)(process.execPath, [AGENT_FILE, copy], { timeout: 60_000 });
  expect(existsSync(copy)).toBe(false);
  const status = await wisp.status('away');
  expect([status.machines, unitsOf(status)]).toEqual([{}, {}]);
});

test('a killed agent is started again, each time, and its workload runs on', async () => {
  await deploy('killed');
  for (const round of [1, 2]) {
    const { pid } = await machineOf(0);
    process.kill(pid, 'SIGKILL');
    await wisp.ok(`config killed round=${round}`);
    await untilRound('killed/0', round);
    await wisp.untilStatus('killed', ({ machines }) => machines[0]['agent-pid'] !== pid);
    await wisp.untilActive('killed');
  }
  expect(isRunning(charms.note('killed/0', 'daemon'))).toBe(true);
  await wisp.ok('destroy-model killed --no-prompt');
  expect(charms.trace('killed/0')).toMatch(/ stop remove$/);
});

test('a controller that dies in mid-hook fails no hook, runs none twice and costs the agent nothing', async () => {
  await deploy('crash');
  const { pid, directory } = await machineOf(0);
  charms.raise('hold-crash');
  await wisp.ok('config crash round=1');
  await expect.poll(() => charms.note('crash/0', 'child')).toBeDefined();
  await wisp.crash();
  await expect.poll(() => readFileSync(join(directory, 'agent.log'), 'utf8')).toContain('is unreachable');
  charms.raise('go-crash');
  await wisp.ok(`start-controller ${wisp.name}`);
  await untilUnit('crash/0', {
    'juju-status': { current: 'idle' },
    'workload-status': { message: 'resumed' },
  });
  expect(charms.trace('crash/0')).toBe('install leader-elected config-changed start config-changed');
  expect(await machineOf(0)).toEqual({ pid, directory });
  expect(isRunning(charms.note('crash/0', 'daemon'))).toBe(true);
});
