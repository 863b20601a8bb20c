import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { LIMITS } from '../../../shared/contract/limits.ts';
import { jsonBytes } from '../../../shared/contract/text/exact-json.ts';
import { isEarlierRun } from '../../../shared/contract/values/run-id.ts';
import { isRunning } from '../../support/processes.ts';
import { MODEL_UUID, refusal, ScriptedMachine, TOKEN, until } from '../scripted-machine.ts';

let machine;
beforeAll(async () => {
  vi.stubEnv('CONTROLLER_SECRET', 'secret');
  machine = await ScriptedMachine.start();
});
beforeEach(() => {
  machine.overrides = {};
  machine.requests = [];
});
afterAll(() => machine.stop());

test("a hook gets Juju's variables, and neither the token nor the controller's environment", async () => {
  const relations = [
    { id: 4, endpoint: 'db', peer: false, remoteApplication: 'store', members: [], bags: {} },
  ];
  const hook = {
    name: 'db-relation-departed',
    relationId: 4,
    remoteUnit: 'store/1',
    departingUnit: 'app/0',
    relations,
    environment: { JUJU_CHARM_HTTP_PROXY: 'http://proxy:3128' },
  };
  const printed = await machine.output('env', hook);
  const charm = join(machine.directory, 'units/app-0/charm');
  expect(Object.fromEntries(printed.split('\n').map((line) => line.split('=')))).toMatchObject({
    PWD: charm,
    JUJU_CHARM_DIR: charm,
    JUJU_DISPATCH_PATH: 'hooks/db-relation-departed',
    JUJU_UNIT_NAME: 'app/0',
    JUJU_MODEL_NAME: 'default',
    JUJU_MODEL_UUID: MODEL_UUID,
    JUJU_MACHINE_ID: '0',
    JUJU_VERSION: '3.6.8',
    JUJU_RELATION: 'db',
    JUJU_RELATION_ID: 'db:4',
    JUJU_REMOTE_APP: 'store',
    JUJU_REMOTE_UNIT: 'store/1',
    JUJU_DEPARTING_UNIT: 'app/0',
    JUJU_HOOK_NAME: 'db-relation-departed',
    JUJU_PRINCIPAL_UNIT: '',
    JUJU_AVAILABILITY_ZONE: '',
    JUJU_API_ADDRESSES: new URL(machine.url).host,
    JUJU_SLA: 'unsupported',
    JUJU_CHARM_HTTP_PROXY: 'http://proxy:3128',
  });
  expect(printed).not.toMatch(new RegExp(`${TOKEN}|CONTROLLER_SECRET`));
});

test('a storage hook is told of its storage, and has no variables of relations', async () => {
  const storage = [{ id: 'data/0', kind: 'filesystem', location: '/srv' }];
  const hook = { name: 'data-storage-detaching', storageId: 'data/0', storage };
  expect(await machine.output('env | grep -E "^JUJU_(STORAGE|RE|DEP)" | sort', hook)).toBe(
    'JUJU_STORAGE_ID=data/0\nJUJU_STORAGE_KIND=filesystem\nJUJU_STORAGE_LOCATION=/srv\n',
  );
});

test("a unit's runs are numbered in order", async () => {
  await machine.run('true');
  await machine.run('true');
  const [first, second] = machine.inputs('finishHook').slice(-2);
  expect(isEarlierRun(first.run, second.run)).toBe(true);
});

test('after a hook that was the last one due, the agent waits for the time to pass', async () => {
  const asked = [];
  machine.overrides.beginHook = (_, usual) => {
    const { body } = usual();
    asked.push(body.hook?.name);
    return { body: body.hook ? { ...body, askAgainInMs: 60_000 } : body };
  };
  const lastAnswer = async () => {
    await machine.run('true', { name: 'update-status' });
    await machine.untilPolls(5);
    return asked.at(-1);
  };
  // An agent that was not yet at rest takes the hook before it sees the revision, and rightly asks again.
  await expect.poll(lastAnswer).toBe('update-status');
  expect(machine.inputs('finishHook').at(-1).next).toBeUndefined();
  await machine.run('false', { name: 'update-status' });
  expect(machine.inputs('finishHook').at(-1).next).toBeDefined();
});

test('a failure carries the last lines in order, logged errors included', async () => {
  const script = "seq 30; echo b >/dev/stderr; juju-log quiet; juju-log -l ERROR 'c\nd'; printf e; exit 7";
  const numbers = Array.from({ length: 16 }, (_, index) => String(index + 15));
  expect(await machine.run(script)).toEqual({
    outcome: 'failed',
    exitCode: 7,
    output: [...numbers, 'b', 'c', 'd', 'e'],
  });
  expect(await machine.run('kill -9 $$')).toMatchObject({ cause: 'killed by SIGKILL' });
});

test('without dispatch, hooks/NAME runs, a missing one succeeds, and one that cannot run says why', async () => {
  const root = join(machine.charms.directory, 'classic');
  mkdirSync(join(root, 'hooks'), { recursive: true });
  writeFileSync(join(root, 'metadata.yaml'), 'name: classic');
  const hooks = {
    install: '#!/bin/sh\nexit 3',
    plain: 'exit 4',
    windows: '#!/usr/bin/env sh\r\ntrue\r\n',
    foreign: '#!/usr/bin/nothing -u\n',
    modeless: '#!/bin/sh\nexit 5',
  };
  for (const [name, content] of Object.entries(hooks))
    writeFileSync(join(root, 'hooks', name), content, { mode: 0o755 });
  chmodSync(join(root, 'hooks/modeless'), 0o644);
  await machine.addUnit('classic/0', root);
  const results = await Promise.all(
    [...Object.keys(hooks), 'absent'].map((name) => machine.run('', { name }, 'classic/0')),
  );
  expect(results.map((result) => result.cause ?? result.exitCode ?? result.outcome)).toEqual([
    3,
    4,
    'hooks/windows has CRLF line endings (save it with LF)',
    'hooks/foreign needs the interpreter /usr/bin/nothing, which is missing or not executable',
    5,
    'succeeded',
  ]);
});

test('a timeout kills the hook with its children, and spares the daemons of earlier hooks', async () => {
  const earlier = await machine.output('sleep 300 >/dev/null & echo $!');
  const script =
    'trap "" TERM; (setsid env -i sleep 300 & echo $! >"$SHARED/child"); echo waiting; sleep 300';
  expect(await machine.run(script, { timeoutMs: 1000 })).toEqual({
    outcome: 'failed',
    cause: 'timed out after 1s',
    output: ['waiting'],
  });
  expect([isRunning(machine.charms.read('child')), isRunning(earlier)]).toEqual([false, true]);
});

test('a run that the controller no longer lists is killed', async () => {
  const result = machine.run('echo $$ >"$SHARED/forced"; sleep 300');
  const pid = await machine.written('forced');
  machine.units.get('app/0').run = undefined;
  expect((await result).cause).toBe('the controller no longer waits for it');
  expect(isRunning(pid)).toBe(false);
});

test('a poll that was sent before a run began does not kill it', async () => {
  machine.overrides.beginHook = async (_, usual) => {
    delete machine.overrides.beginHook;
    const held = new Promise((resolve) => {
      machine.overrides.poll = async (_, poll) => {
        delete machine.overrides.poll;
        const stale = poll();
        resolve();
        await machine.written('begun');
        return stale;
      };
    });
    await held;
    return usual();
  };
  const result = machine.run('echo yes >"$SHARED/begun"; await_flag polled');
  await machine.written('begun');
  await machine.untilPolls(2);
  machine.charms.raise('polled');
  expect((await result).outcome).toBe('succeeded');
});

test('requests whose replies are lost are repeated, and the hook runs once', async () => {
  for (const route of ['beginHook', 'setStatus', 'finishHook']) {
    const faults = [null, refusal(503, 'busy')];
    machine.overrides[route] = (_, usual) => {
      const reply = usual();
      return faults.length > 0 ? faults.shift() : reply;
    };
  }
  await machine.run('status-set active; echo ran >>"$SHARED/once"');
  await until(() => machine.inputs('finishHook').length === 3);
  const runs = [...machine.inputs('setStatus'), ...machine.inputs('finishHook')].map(({ run }) => run);
  expect(runs).toEqual(Array(6).fill(machine.inputs('beginHook')[0].run));
  expect(machine.charms.read('once')).toBe('ran\n');
});

test('units take turns, one hook at a time', async () => {
  await machine.addUnit('app/1');
  await machine.run('', {}, 'app/1');
  const script =
    'mkdir "$SHARED/busy"; await_flag queued; echo $JUJU_UNIT_NAME >>"$SHARED/turns"; sleep 0.1; rmdir "$SHARED/busy"';
  const results = ['app/0', 'app/0', 'app/1', 'app/1'].map((unit) => machine.run(script, {}, unit));
  await machine.untilPolls(3);
  machine.charms.raise('queued');
  expect((await Promise.all(results)).map(({ outcome }) => outcome)).toEqual(Array(4).fill('succeeded'));
  expect(machine.charms.read('turns')).toMatch(/^(app\/0\napp\/1\n){2}$|^(app\/1\napp\/0\n){2}$/);
});

test('a tool fails once its hook is over', async () => {
  machine.overrides.setStatus = () => refusal(503, 'busy');
  const result = machine.run(`note waiting status-set active &
    (await_flag over; note late config-get) & await_flag asked`);
  await until(() => machine.inputs('setStatus').length > 0);
  machine.charms.raise('asked');
  await result;
  machine.charms.raise('over');
  for (const key of ['waiting', 'late']) {
    expect(await until(() => machine.charms.note('app/0', key))).toMatch(/its hook is over.*\nexit 1$/);
  }
});

test('a flood of output is shipped in bounded batches, with a count of what was dropped', async () => {
  machine.overrides.shipLog = async (_, usual) => {
    await machine.written('flooded');
    return usual();
  };
  await machine.run('yes "$(seq -s, 2000)" | head -n 2000; juju-log --help >"$SHARED/flooded"', {
    name: 'flood',
  });
  const lines = () => machine.lines;
  const dropped = () =>
    lines().reduce((sum, { message }) => sum + Number(/^dropped (\d+)/.exec(message)?.[1] ?? 0), 0);
  await expect.poll(() => lines().filter(({ source }) => source === 'flood').length + dropped()).toBe(2000);
  expect(dropped()).toBeGreaterThan(1000);
  expect(lines().at(-1)).toMatchObject({
    unit: 'app/0',
    message: expect.stringContaining('faster than 2 KiB a second'),
  });
  for (const batch of machine.inputs('shipLog'))
    expect(jsonBytes(batch.lines)).toBeLessThanOrEqual(LIMITS.logBatchBytes);
});
