import { createHash, randomBytes } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { LIMITS } from '../../shared/contract/limits.ts';
import { jsonBytes } from '../../shared/contract/text/exact-json.ts';
import { Charms } from '../support/charms.ts';
import { eventually, startController, unitsOf } from '../support/cli.ts';

const charms = new Charms();
let wisp;
beforeAll(async () => {
  wisp = await startController();
});
afterAll(async () => {
  await wisp?.stop();
  charms.dispose();
});

const untilTrace = (unit, text) => expect.poll(() => charms.trace(unit)).toContain(text);
const untilNote = (unit, key, text) => expect.poll(() => charms.note(unit, key)).toBe(text);

test("a unit's whole life runs in Juju's order, with peers and leadership", async () => {
  const metadata = { peers: { ring: 'ring' }, provides: { db: 'kv' } };
  await wisp.ok('add-model life');
  await wisp.ok(`deploy ${charms.write('node', { metadata, options: { size: { type: 'int' } } })}`);
  await untilTrace('node/0', 'start');
  await wisp.ok('add-unit node');
  await untilTrace('node/0', 'ring-relation-changed(node/1)');
  await untilTrace('node/1', 'ring-relation-changed(node/0)');
  await wisp.ok('remove-unit node/0 --no-prompt --until-gone');
  await untilTrace('node/1', 'leader-elected');
  await untilTrace('node/1', 'ring-relation-departed');
  await wisp.ok(`deploy ${charms.write('user', { metadata: { requires: { db: 'kv' } } })}`);
  await untilTrace('user/0', 'start');
  await wisp.ok('integrate node user');
  await untilTrace('user/0', 'db-relation-changed(node/1)');
  await untilTrace('node/1', 'db-relation-changed(user/0)');
  await wisp.ok('config node size=2');
  await untilTrace('node/1', '(user/0) config-changed');
  await wisp.ok('destroy-model life --no-prompt');

  expect(charms.trace('node/0')).toBe(
    'install ring-relation-created leader-elected config-changed start ring-relation-joined(node/1) ' +
      'ring-relation-changed(node/1) ring-relation-departed(node/1) stop remove',
  );
  // The old leader's departure and its resignation may be seen in either order.
  expect(charms.trace('node/1').replace(' leader-elected', '')).toBe(
    'install ring-relation-created leader-settings-changed config-changed start ring-relation-joined(node/0) ' +
      'ring-relation-changed(node/0) ring-relation-departed(node/0) db-relation-created db-relation-joined(user/0) ' +
      'db-relation-changed(user/0) config-changed db-relation-departed(user/0) db-relation-broken stop remove',
  );
  expect(charms.trace('user/0')).toBe(
    'install leader-elected config-changed start db-relation-created db-relation-joined(node/1) ' +
      'db-relation-changed(node/1) db-relation-departed(node/1) db-relation-broken stop remove',
  );
});

test("each tool reaches the controller, and a failed hook's writes do not", async () => {
  const writer = charms.write('writer', {
    metadata: {
      provides: { db: 'kv' },
      storage: { data: { type: 'filesystem', multiple: { range: '1-2' } } },
    },
    options: { greeting: { default: 'hello' } },
    hooks: {
      start: `application-version-set 1.30
        juju-log -l WARNING "logged $(config-get greeting) at $(unit-get private-address)"
        echo printed by start
        status-set active serving; status-set --application blocked "for all"
        note status sh -c 'is-leader; status-get; status-get --application'
        storage-add data`,
      'data-storage-attached': 'touch "$(storage-get location)/file"; note storage storage-list',
      'db-relation-joined': `if ! flag mended; then
          relation-set lost=1; relation-set --app lost=1; application-version-set lost; exit 1
        fi
        relation-set kept=1; relation-set --app shared=2`,
    },
  });
  const reader = charms.write('reader', {
    metadata: { requires: { db: 'kv' } },
    hooks: {
      'db-relation-changed': `note members relation-list -r "$(relation-ids db)"
        note unit relation-get --format=json - writer/0; note app relation-get --format=json --app - writer`,
      'db-relation-broken': 'note last relation-get --app shared "$JUJU_REMOTE_APP"',
    },
  });
  await wisp.ok('add-model tools');
  await wisp.ok(`deploy ${writer} --config greeting=hi`);
  await wisp.ok(`deploy ${reader} --to 0`);
  await wisp.ok('integrate writer reader');
  await wisp.untilStatus(
    'tools',
    (status) => unitsOf(status)['writer/0']['workload-status'].current === 'error',
  );
  charms.raise('mended');

  await untilNote('reader/0', 'app', '{"shared":"2"}');
  const addresses = '"egress-subnets":"127.0.0.1/32","ingress-address":"127.0.0.1"';
  await untilNote('reader/0', 'unit', `{${addresses},"kept":"1","private-address":"127.0.0.1"}`);
  await untilNote('reader/0', 'members', 'writer/0');
  await untilNote('writer/0', 'storage', 'data/0\ndata/1');
  expect(charms.note('writer/0', 'status')).toBe('True\nactive\nblocked');
  expect((await wisp.status('tools')).applications.writer).toMatchObject({
    version: '1.30',
    'application-status': { current: 'blocked', message: 'for all' },
    units: { 'writer/0': { 'workload-status': { current: 'active', message: 'serving' } } },
  });
  expect((await wisp.ok('debug-log --limit 100')).stdout).toMatch(
    /WARNING.*logged hi at 127.0.0.1\n.*printed by start/,
  );
  await wisp.ok('remove-application writer --force --no-wait --destroy-storage --no-prompt');
  await untilNote('reader/0', 'last', '2');
});

test('a 50 MB charm arrives whole, and relation data travels up to its limit and no further', async () => {
  const payload = randomBytes(50_000_000);
  const room = LIMITS.bagBytes - jsonBytes({ big: '' });
  const hooks = {
    install: 'note hash sha256sum payload',
    'ring-relation-created': `big() { { printf 'big: '; head -c $1 /dev/zero | tr '\\0' x; } | relation-set --app --file -; }
      big ${room}; note refusal big ${room + 1}`,
    start: 'relation-get -r "$(relation-ids ring)" --app big large | note length wc -c',
  };
  await wisp.ok('add-model large');
  await wisp.ok(
    `deploy ${charms.write('large', { metadata: { peers: { ring: 'ring' } }, hooks, files: { payload } })}`,
  );
  await untilNote('large/0', 'length', String(room + 1));
  expect(charms.note('large/0', 'hash')).toBe(
    `${createHash('sha256').update(payload).digest('hex')}  payload`,
  );
  expect(charms.note('large/0', 'refusal')).toMatch(/over the limit of 350 KiB\nexit 1$/);
});

test('the example client uses the example store, which stops serving when it is removed', async () => {
  await wisp.ok('add-model examples');
  await wisp.ok('deploy examples/store');
  await wisp.ok('deploy examples/client --config message=bonjour');
  await wisp.ok('integrate store client');
  const { message } = unitsOf(await wisp.untilActive('examples', 2))['client/0']['workload-status'];
  const url = `${/^wrote and read "bonjour" at (http:\/\/127.0.0.1:\d+)$/.exec(message)[1]}/client-0`;
  expect(await (await fetch(url)).text()).toBe('bonjour');
  await wisp.ok('config store max-value-bytes=3');
  await eventually(async () =>
    expect((await fetch(`${url}-new`, { method: 'PUT', body: 'four' })).status).toBe(413),
  );
  await wisp.ok('destroy-model examples --no-prompt');
  await expect(fetch(url)).rejects.toThrow('fetch failed');
});
