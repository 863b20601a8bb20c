import { spawn, spawnSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { LocalCloud } from '../../../../shared/clouds/local/local-cloud.ts';
import { endProcesses, taggedWithin } from '../../../../shared/contract/host/processes.ts';
import { AGENT_FILE, ScriptedMachine, TOKEN, until } from '../../../agent/scripted-machine.ts';
import { isRunning } from '../../../support/processes.ts';
import { wipe } from '../../../support/wipe.ts';
import { describeCloudContract } from '../contract.ts';

/** Gives the way to undo it. Root is stopped by the immutable flag, and others by a parent that is read-only. */
function makeUnremovable(path) {
  if (process.getuid() !== 0) {
    chmodSync(dirname(path), 0o500);
    return () => chmodSync(dirname(path), 0o700);
  }
  if (spawnSync('chattr', ['+i', path]).status !== 0) return undefined;
  return () => spawnSync('chattr', ['-i', path]);
}

const scratch = mkdtempSync(join(tmpdir(), 'wisp-cloud-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const connect = (name = 'one', agentFile = AGENT_FILE) =>
  new LocalCloud({ directory: join(scratch, name), agentFile });

describe('the cloud contract', () => {
  let controller;
  beforeAll(async () => {
    controller = await ScriptedMachine.start();
    controller.units.clear();
  });
  afterAll(() => controller.stop());
  describeCloudContract({
    connect,
    connectAsOther: () => connect('other'),
    agent: () => controller.spec.agent,
  });

  test('an agent that cannot start is an error that names the cause', async () => {
    const cloud = connect('broken', join(scratch, 'missing.mjs'));
    await expect(cloud.create(controller.spec)).rejects.toThrow(/the agent did not start/);
    expect(await cloud.list()).toHaveLength(1);
  });
});

describe('a volume', () => {
  test('keeps its data once released, even from a later delete', async () => {
    const volume = { id: 'kept', kind: 'volume', modelUuid: 'model' };
    const file = join((await connect().create(volume)).location, 'data');
    writeFileSync(file, 'precious');
    await connect().release(volume);
    await connect().delete(volume);
    expect(readFileSync(file, 'utf8')).toBe('precious');
  });

  test('that cannot be removed stays observed, with the cause', async ({ skip }) => {
    const volume = { id: 'stuck', kind: 'volume', modelUuid: 'model' };
    const { location } = await connect().create(volume);
    writeFileSync(join(location, 'data'), '');
    const undo =
      makeUnremovable(location) ?? skip('chattr +i does not work here, and nothing else stops root');
    await expect(connect().delete(volume).finally(undo)).rejects.toThrow(
      /^cannot remove '.*stuck.*': (Operation not permitted|Permission denied)$/,
    );
    expect(await connect().observe(volume)).toEqual({ location });
    await connect().delete(volume);
    expect(existsSync(location)).toBe(false);
  });

  test('cannot be named outside the cloud', async () => {
    await expect(connect().delete({ id: '..', kind: 'volume', modelUuid: 'model' })).rejects.toThrow(
      'not a resource id',
    );
  });
});

describe('a machine', () => {
  let machine;
  beforeEach(async () => {
    machine = await ScriptedMachine.start();
  });
  afterEach(() => machine.stop());

  test('is deleted with every kind of daemon, its agent frozen and its files gone, and no stranger', async () => {
    const daemons = await machine.output(`exec 3>&1 >/dev/null 2>&1
      sleep 300 3>&- & echo $! >&3
      setsid env -i sleep 300 3>&- & echo $! >&3
      node -e 'for (const env of [process.env, {}]) {
        const child = child_process.spawn("sleep", ["300"], { detached: env === process.env, stdio: "ignore", env });
        child.unref();
        console.log(child.pid);
      }' >&3`);
    const stranger = spawn('sleep', ['300'], {
      cwd: machine.directory,
      env: { DIRECTORY: machine.directory },
    });
    onTestFinished(() => stranger.kill());
    const ours = [machine.pid, ...daemons.trim().split('\n')];
    expect(ours.map(isRunning)).toEqual(Array(5).fill(true));
    process.kill(machine.pid, 'SIGSTOP');
    rmSync(join(machine.directory, '../..'), { recursive: true });
    await machine.cloud.delete(machine.spec);
    expect(ours.filter(isRunning)).toEqual([]);
    expect(isRunning(stranger.pid)).toBe(true);
    expect(await machine.cloud.observe(machine.spec)).toBeUndefined();
  });

  test('gets back a missing directory and a missing agent, by any spelling of its path', async () => {
    await machine.run('');
    await machine.untilPolls(3);
    const { pid } = machine;
    symlinkSync(join(machine.directory, '../..'), join(scratch, 'alias'));
    wipe(machine.directory);
    expect(await connect('alias').create(machine.spec)).toMatchObject({
      location: machine.directory,
      agentPid: pid,
    });
    process.kill(pid, 'SIGKILL');
    await until(() => !isRunning(pid));
    expect((await machine.cloud.observe(machine.spec)).agentPid).toBeUndefined();
    await machine.startAgent();
    expect(await machine.output('echo back')).toBe('back\n');
    for (const file of ['cmdline', 'environ'])
      expect(readFileSync(`/proc/${machine.pid}/${file}`, 'utf8')).not.toContain(TOKEN);
  });

  test('that is released loses its agent and keeps its workload', async () => {
    const workload = await machine.output('sleep 300 >/dev/null & echo $!');
    onTestFinished(() => endProcesses(taggedWithin(machine.directory)));
    await machine.cloud.release(machine.spec);
    await machine.cloud.delete(machine.spec);
    expect([isRunning(machine.pid), isRunning(workload), existsSync(machine.directory)]).toEqual([
      false,
      true,
      true,
    ]);
  });
});
