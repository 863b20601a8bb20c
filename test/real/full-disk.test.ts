import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { hostPid } from '../../infra/local/control.ts';
import { Charms } from '../support/charms.ts';
import { eventually } from '../support/cli.ts';
import { ControllerOnDisk } from '../support/loop-disk.ts';

const charms = new Charms();
const charm = charms.write('app', {
  options: { round: { type: 'int', default: 0 } },
  hooks: { start: 'status-set active', stop: '! flag hold || await_flag go' },
});
let wisp;
let full;
beforeAll(async () => {
  wisp = await ControllerOnDisk.start(128, { config: { 'agent-lost-after': '3s' } });
  full = `the disk that holds ${wisp.dataDirectory} is full`;
});
afterAll(async () => {
  await wisp?.stop();
  charms.dispose();
});

/** Gives the machine's directory. */
async function deploy(name) {
  await wisp.ok(`add-model ${name}`);
  await wisp.ok(['deploy', charm, name]);
  return (await wisp.untilActive(name, 1)).machines[0].directory;
}

/** Agents' heartbeats go on, so the database soon meets the end of the disk, and their presence lapses. */
async function fillUntilWritesFail(model) {
  wisp.fill();
  await wisp.untilStatus(model, ({ machines }) => machines[0]['juju-status'].current === 'down');
}

async function expectRecovery() {
  wisp.makeRoom();
  await eventually(async () => expect((await wisp.ok('controllers')).output).not.toContain(full));
  await expect.poll(() => readdirSync(join(wisp.dataDirectory, 'reserve'))).toHaveLength(64);
}

test('a full disk is named, refuses a deploy, stops no removal, and needs no restart once it has room', async () => {
  const directories = [await deploy('graceful'), await deploy('forced')];
  await deploy('kept');
  const pid = await hostPid(wisp.dataDirectory);
  await fillUntilWritesFail('kept');
  expect((await wisp.run('status -m kept')).stdout).toContain(full);
  expect(await wisp.run(['deploy', charm, 'more'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(full),
  });

  await wisp.ok('destroy-model forced --no-prompt --force --timeout 0');
  await wisp.ok('destroy-model graceful --no-prompt');
  expect(charms.trace('graceful/0')).toMatch(/ stop remove$/);
  await expect.poll(() => directories.filter(existsSync)).toEqual([]);

  await expectRecovery();
  await wisp.ok('add-unit -m kept kept');
  await wisp.untilActive('kept', 2);
  expect(await hostPid(wisp.dataDirectory)).toBe(pid);

  // A failed write that was not mended would take all later ones with it.
  await wisp.crash();
  await wisp.ok('start-controller test');
  await wisp.untilActive('kept', 2);
});

test('a controller starts on a full disk, and finishes a removal that was asked for before it filled', async () => {
  const directory = await deploy('earlier');
  charms.raise('hold');
  await wisp.ok('remove-application earlier --no-prompt');
  await expect.poll(() => charms.trace('earlier/0')).toContain('stop');
  await wisp.ok('stop-controller test');
  wisp.fill();
  charms.raise('go');
  await wisp.ok('start-controller test');
  await expect.poll(() => existsSync(directory)).toBe(false);
  await expectRecovery();
});

test('kill-controller needs no room at all', async () => {
  await fillUntilWritesFail('kept');
  await wisp.ok('kill-controller test --no-prompt --destroy-storage');
  expect([wisp.dataDirectory, wisp.cloudDirectory].filter(existsSync)).toEqual([]);
});
