// What charms and their libraries look for on a machine of Juju's, shown on an enrolled host.

import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { JUJU_VERSION } from '../../shared/contract/version.ts';
import { Charms } from '../support/charms.ts';
import { eventually, startController, unitsOf } from '../support/cli.ts';
import { startHost } from '../support/sshd.ts';
import { strayRecords } from '../support/stray-records.ts';

const CHARM = '/var/lib/juju/agents/unit-db-0/charm';
const AS_GUEST = 'setpriv --reuid 1500 --regid 1500 --clear-groups';

const charms = new Charms();
// Packed from a directory that only its owner can read.
const umask = process.umask(0o077);
const options = { n: { type: 'int' } };
const db = charms.write('db', {
  options,
  metadata: { peers: { cluster: 'db' } },
  files: { 'lib/workload.conf': 'for the workload\n' },
  hooks: {
    start: `note where sh -c 'echo $JUJU_CHARM_DIR; pwd -P; cat .juju-charm'
      note nested juju-exec true
      status-set active`,
  },
});
process.umask(umask);

let wisp;
let host;
let pristine;
beforeAll(async () => {
  [wisp, host] = await Promise.all([startController(), startHost({ shared: [charms.shared] })]);
  pristine = await host.files();
  await wisp.ok(`add-model m --config node-download-url=${wisp.url}/no-mirror`);
  await wisp.ok('add-machine ssh:box', host.client);
  await wisp.ok(['deploy', db, '--to', '0']);
  await wisp.untilActive('m');
});
afterAll(async () => {
  await Promise.all([wisp.stop(), host.stop()]);
  charms.dispose();
});

test("a workload's user reads the charm at Juju's path, and not the agent's token", async () => {
  expect(charms.note('db/0', 'where')).toBe(`${CHARM}\n${CHARM}\nlocal:db-0`);
  expect(await host.sh(`${AS_GUEST} cat ${CHARM}/lib/workload.conf`)).toEqual({
    code: 0,
    output: 'for the workload\n',
  });
  expect((await host.sh('grep -rl wisp_ /var/lib')).output).toMatch(/agent\.json/);
  expect((await host.sh(`${AS_GUEST} grep -rls wisp_ /var/lib /etc /run`)).output).toBe('');
  expect((await host.sh(`${AS_GUEST} /var/lib/juju/tools/machine-0/jujud version`)).output).toMatch(
    new RegExp(`^${JUJU_VERSION}-ubuntu-(amd64|arm64)\n$`),
  );
});

test('.juju-charm follows a refresh', async () => {
  await wisp.ok([
    'refresh',
    'db',
    '--path',
    charms.write('db', { options, metadata: { peers: { cluster: 'db' } } }),
  ]);
  await eventually(async () =>
    expect((await host.sh(`cat ${CHARM}/.juju-charm`)).output).toBe('local:db-1\n'),
  );
});

test("juju-exec runs in the unit's context, commits its writes, and leaves no operation behind", async () => {
  const dispatched = await host.sh('/usr/bin/juju-exec -u db/0 JUJU_HOOK_NAME=tick ./dispatch');
  expect([dispatched, charms.runs().at(-1).hook]).toEqual([{ code: 0, output: '' }, 'tick']);

  const script = `relation-set seen=$JUJU_RELATION; status-set blocked "by a daemon"; printf '\\377'`;
  const [{ id }] = (await wisp.status('m')).relations;
  const bytes = await host.sh(`juju-run -r ${id} unit-db-0 "$(cat <<'END'\n${script}\nEND\n)" | od -An -tx1`);
  expect(bytes.output.trim()).toBe('ff');
  expect(unitsOf(await wisp.status('m'))['db/0']['workload-status'].message).toBe('by a daemon');
  expect(await host.sh(`juju-exec 'relation-get -r ${id} seen db/0 >&2; exit 7' 2>&1 >/dev/null`)).toEqual({
    code: 7,
    output: 'cluster\n',
  });
  expect((await host.sh('juju-exec --no-context "echo [\\$JUJU_UNIT_NAME]"')).output).toBe('[]\n');
  expect((await wisp.client.call('listOperations', { model: 'm' })).items).toEqual([]);
});

test.each([
  [`${AS_GUEST} juju-exec db/0 true`, 1, 'only root may'],
  ['juju-exec db/1 true', 2, '"db/1" is not on this machine'],
  ['juju-exec -r 99 db/0 true', 1, 'relation not found'],
])('%s is refused', async (command, code, cause) => {
  expect(await host.sh(command)).toEqual({ code, output: expect.stringContaining(cause) });
});

test('juju-exec is refused within a hook, which it would wait for', () => {
  expect(charms.note('db/0', 'nested')).toMatch(/called from within a hook.*\nexit 2$/);
});

test('hooks get their turn while daemons call juju-exec without end', async () => {
  const stop = `${charms.shared}/flag.enough`;
  const callers = host.sh(
    `for each in 1 2 3 4; do until [ -e ${stop} ]; do juju-exec 'sleep 0.5'; done & done; wait`,
  );
  await eventually(async () =>
    expect((await wisp.client.call('listOperations', { model: 'm' })).items).toHaveLength(4),
  );
  const before = charms.trace('db/0');
  await wisp.ok('config db n=1');
  await eventually(() => expect(charms.trace('db/0')).toBe(`${before} config-changed`));
  charms.raise('enough');
  expect(await callers).toEqual({ code: 0, output: '' });
});

test('a cancelled command ends its juju-exec', async () => {
  const waiting = host.sh('juju-exec "sleep 600"');
  const task = await eventually(async () => {
    const [{ user, tasks }] = (await wisp.client.call('listOperations', { model: 'm' })).items;
    expect([user, tasks[0].status]).toEqual(['db/0', 'running']);
    return tasks[0].id;
  });
  await wisp.ok(`cancel-task ${task}`);
  expect(await waiting).toEqual({ code: 1, output: 'ERROR cannot run juju-exec: it was cancelled\n' });
});

test("the guard takes the host for Wisp's, and a kept charm neither for Juju's nor for a new unit's", async () => {
  const { stderr } = await wisp.run('add-machine ssh:box', host.client);
  expect([stderr.includes('Wisp: machine 0'), stderr.includes('Juju')]).toEqual([true, false]);

  await host.sh(`echo first >${CHARM}/state`);
  await wisp.ok('remove-machine 0 --force --no-wait --keep-instance -y --until-gone');
  expect([readdirSync(host.path('/usr/bin')), readdirSync(host.path('/var/lib/juju'))]).toEqual([
    [],
    ['agents'],
  ]);
  await wisp.ok('destroy-model m -y');

  await wisp.ok(`add-model again --config node-download-url=${wisp.url}/no-mirror`);
  await wisp.ok('add-machine ssh:box', host.client);
  await wisp.ok(['deploy', db, '--to', '0']);
  await wisp.untilIdle('again');
  expect((await host.sh(`cat ${CHARM}/state`)).code).toBe(1);
  await wisp.ok('destroy-model again -y --fail-on-leftovers');
  expect((await host.sh('cat /var/lib/juju/agents/*/charm/state')).output).toBe('first\n');

  await host.sh('rm -r /var/lib/juju /var/lib/wisp');
  expect(await host.files()).toEqual(pristine);
  await eventually(async () => expect(await strayRecords(wisp.dataDirectory)).toEqual([]));
});
