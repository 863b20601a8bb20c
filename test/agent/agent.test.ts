import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { LIMITS } from '../../shared/contract/limits.ts';
import { isRunning } from '../support/processes.ts';
import { wipe } from '../support/wipe.ts';
import { AGENT_FILE, refusal, ScriptedMachine, until } from './scripted-machine.ts';

let machine;
let daemon;
beforeEach(async () => {
  machine = await ScriptedMachine.start();
  // It keeps the hook's output open, and writes more than a pipe holds.
  await machine.run(`echo kept >state
    (await_flag write; seq 100000; echo yes >"$SHARED/wrote"; exec sleep 300) & echo $! >"$SHARED/daemon"`);
  daemon = await machine.written('daemon');
});
afterEach(() => machine.stop());

const unitPath = (...parts) => join(machine.directory, 'units/app-0', ...parts);

async function killAgent() {
  process.kill(machine.pid, 'SIGKILL');
  await until(() => !isRunning(machine.pid));
}

function tombstone(keepInstance, identity = machine.identity) {
  return { body: { state: 'removed', ...identity, keepInstance } };
}

test('rebuilds whatever has vanished, and keeps what has not', async () => {
  rmSync(unitPath('charm/dispatch'));
  rmSync(join(machine.directory, 'tools/is-leader'));
  // The agent may have checked its disk for one more hook already.
  await machine.run('true');
  expect(await machine.output('is-leader; cat state')).toBe('False\nkept\n');
  await machine.untilPolls(3);
  wipe(machine.directory);
  await machine.run('true');
  expect(await machine.output('is-leader; ls')).toBe('False\ndispatch\nmetadata.yaml\n');
  expect(readdirSync(machine.directory)).toContain('agent.json');
});

test('reports a charm with the wrong hash, begins no hook of it, serves the others, and recovers', async () => {
  const unit = await machine.addUnit('bad/0');
  const { charm } = unit;
  unit.charm = { ...charm, sha256: '0'.repeat(64) };
  const result = machine.run('', {}, 'bad/0');
  const fault = await until(() => machine.inputs('reportFault')[0]);
  expect(fault).toEqual({
    unit: 'bad/0',
    message: expect.stringContaining(`hash is ${charm.sha256}, not 000`),
  });
  expect(await machine.output('echo fine')).toBe('fine\n');
  expect(machine.inputs('beginHook').map((input) => input.unit)).not.toContain('bad/0');
  unit.charm = charm;
  expect((await result).outcome).toBe('succeeded');
});

test("ends a removed unit's hook and daemons, deletes its directory, and spares a unit with a longer name", async () => {
  await machine.addUnit('app/10');
  await machine.addUnit('app/1');
  await machine.run('sleep 300 & echo $! >"$SHARED/spared"', {}, 'app/10');
  await machine.run('sleep 300 & echo $! >"$SHARED/doomed"', {}, 'app/1');
  machine.run('echo $$ >"$SHARED/hook"; sleep 300', {}, 'app/1');
  await machine.written('hook');
  machine.units.delete('app/1');
  await expect.poll(() => readdirSync(join(machine.directory, 'units'))).toEqual(['app-0', 'app-10']);
  expect(['hook', 'doomed', 'spared'].map((name) => isRunning(machine.charms.read(name)))).toEqual([
    false,
    false,
    true,
  ]);
});

test('after a restart, ends the hook that was running and clears a unit that went meanwhile', async () => {
  await machine.addUnit('app/1');
  machine.overrides.setStatus = () => refusal(503, 'busy');
  const script = 'flag again && exit; echo $$ >"$SHARED/hook"; note tool status-set active; sleep 300';
  const result = machine.run(script, {}, 'app/1');
  await until(() => machine.inputs('setStatus').length > 0);
  await killAgent();
  expect(await until(() => machine.charms.note('app/1', 'tool'))).toMatch(/the agent has stopped\nexit 1$/);
  machine.units.delete('app/0');
  machine.charms.raise('again');
  await machine.startAgent();
  await result;
  await until(() => !existsSync(unitPath()));
  expect([isRunning(machine.charms.read('hook')), isRunning(daemon)]).toEqual([false, false]);
});

test('deletes nothing for a controller that is unreachable, refuses its token or is another', async () => {
  const others = ['controllerUuid', 'modelUuid', 'machine'].map((key) => ({
    ...machine.identity,
    [key]: '9',
  }));
  const noUnits = { state: 'active', cursor: '', pollInMs: 20, leaseMs: 1000, units: [], tasks: [] };
  const replies = [
    null,
    refusal(401, 'unauthorized'),
    refusal(404, 'not-found'),
    { body: 'a web page' },
    ...others.flatMap((identity) => [tombstone(false, identity), { body: { ...noUnits, ...identity } }]),
  ];
  machine.leaseMs = 200;
  await machine.untilPolls(2);
  machine.overrides.poll = (_, usual) => (replies.length > 0 ? replies.shift() : usual());
  await until(() => replies.length === 0);
  expect(await machine.output('cat state')).toBe('kept\n');
  expect(isRunning(daemon)).toBe(true);
  expect(readFileSync(join(machine.directory, 'agent.log'), 'utf8')).toContain(
    'on controller 9, which this is not',
  );
});

test('cleans up and exits on its tombstone', async () => {
  machine.overrides.poll = () => tombstone(false);
  await until(() => !isRunning(machine.pid));
  expect([existsSync(machine.directory), isRunning(daemon)]).toEqual([false, false]);
});

test('only exits when the instance is kept, and a daemon can still write its output', async () => {
  machine.overrides.poll = () => tombstone(true);
  await until(() => !isRunning(machine.pid));
  machine.charms.raise('write');
  await machine.written('wrote');
  expect([existsSync(unitPath('charm/state')), isRunning(daemon)]).toEqual([true, true]);
});

test('refuses a directory that another agent serves', () => {
  const second = spawnSync(process.execPath, [AGENT_FILE, machine.directory], { encoding: 'utf8' });
  expect(second).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('another agent already serves'),
  });
});

test('moves a full agent.log aside, and goes on writing to it', async () => {
  const path = join(machine.directory, 'agent.log');
  writeFileSync(path, 'x'.repeat(LIMITS.agentLogBytes));
  machine.overrides.poll = () => refusal(503, 'busy', 'come back later');
  await expect.poll(() => readFileSync(path, 'utf8')).toMatch(/^\S+ .*come back later/);
  expect(statSync(`${path}.1`).size).toBe(LIMITS.agentLogBytes);
});
