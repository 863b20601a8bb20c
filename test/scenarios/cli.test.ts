import { existsSync, mkdirSync, rmdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { WISP_VERSION } from '../../shared/contract/version.ts';
import { Charms } from '../support/charms.ts';
import { startController, unitsOf } from '../support/cli.ts';

const HOSTILE = 'hi\x1b[2J\x9b\u202e\nforged/0  active';
const charms = new Charms();
let wisp;

beforeAll(async () => {
  wisp = await startController({ config: { 'agent-poll-interval': '250ms' } });
});
afterAll(async () => {
  await wisp?.stop();
  charms.dispose();
});

const out = async (command, options) => (await wisp.ok(command, options)).stdout;

it("gives its own version, and Juju's to scripts", async () => {
  expect(await out('version')).toBe(`${WISP_VERSION}\n`);
  expect((await wisp.json('version --all')).version).toMatch(/^3\.6\.8-\w+-\w+$/);
});

describe('through the life of a model', () => {
  beforeAll(async () => {
    const db = charms.write('db', {
      metadata: {
        provides: { db: 'kv' },
        storage: { data: { type: 'filesystem', multiple: { range: '0-' } } },
      },
      options: { note: { type: 'string', default: 'plain' }, port: { type: 'int', default: 1 } },
      hooks: {
        'config-changed':
          'status-set active "$(config-get note)"; juju-log -l WARNING "note: $(config-get note)"',
      },
    });
    const web = charms.write('web', {
      metadata: { requires: { db: 'kv' } },
      hooks: { start: 'juju-log started; status-set active', stop: 'echo "cannot stop"; exit 7' },
    });
    await wisp.ok('add-model shop local --config automatically-retry-hooks=false');
    expect(await out('add-machine')).toBe('created machine 0\n');
    await wisp.ok(`deploy ${db} --to 0 --config port=5 --storage data=1,1G`);
    await wisp.ok(`deploy ${web} --to 0`);
    await wisp.ok('relate web db');
    await wisp.untilActive('shop', 2);
  });

  it("shows the model in Juju's shapes", async () => {
    const status = await wisp.json('status --model shop');
    expect(status.model).toMatchObject({ name: 'shop', controller: 'test', type: 'iaas', cloud: 'local' });
    expect(parse(await out('status --format yaml')).machines).toEqual(status.machines);
    expect(Object.keys((await wisp.json('status w*')).applications)).toEqual(['web']);
    expect(await out('status --relations --storage')).toMatch(
      /db:db +web:db +kv +regular.*data\/0 +db\/0 +filesystem/s,
    );
    expect((await wisp.json('show-model')).shop).toMatchObject({
      name: 'admin/shop',
      'short-name': 'shop',
      'controller-uuid': wisp.uuid,
      life: 'alive',
      users: { admin: { access: 'admin', 'last-connection': 'unknown' } },
    });
    expect(await out('models')).toMatch(/shop\* +local +available/);
    expect(await out('machines')).toMatch(/^0 +started +127\.0\.0\.1/m);
    expect((await wisp.json('show-machine 0')).machines['0']).toMatchObject({
      'agent-pid': expect.any(Number),
      directory: expect.stringContaining(wisp.cloudDirectory),
    });
    expect(await wisp.json('show-status-log web/0')).toContainEqual(
      expect.objectContaining({ type: 'workload', status: 'active' }),
    );
  });

  it('reads, sets and resets config', async () => {
    expect(await out('config db port')).toBe('5\n');
    await wisp.ok('config db --file - --reset port', { stdin: 'db:\n  note: 1.30\n' });
    expect((await wisp.json('config db')).settings).toMatchObject({
      note: { value: '1.30' },
      port: { value: 1, source: 'default' },
    });
    await wisp.ok('model-config hook-timeout=5m');
    expect(await wisp.json('model-config')).toMatchObject({
      'hook-timeout': { Value: '5m', Source: 'model' },
      'automatically-retry-hooks': { Value: false },
    });
  });

  it("follows the status and the log, and lets no charm's text control the terminal", async () => {
    const watch = wisp.start('status --watch 200ms');
    const tail = wisp.start('debug-log --tail --include db --level warning -n 50');
    await Promise.all([watch.untilOutput('db/0'), tail.untilOutput('note: plain')]);
    await wisp.ok(['config', 'db', `note=${HOSTILE}`]);
    await Promise.all([watch.untilOutput('forged'), tail.untilOutput('forged')]);
    const results = await Promise.all([
      watch.interrupt(),
      tail.interrupt(),
      wisp.run('status --format json'),
    ]);
    for (const { code, output } of results) {
      expect(code).toBe(0);
      expect([...'\x1b\x9b\u202e'].filter((control) => output.includes(control))).toEqual([]);
      expect(output).not.toMatch(/^forged/m);
    }
    expect(results[1].stdout.match(/note: plain|started/g)).toEqual(['note: plain']);
    expect(unitsOf(JSON.parse(results[2].stdout))['db/0']['workload-status'].message).toBe(HOSTILE);
    expect(await out('debug-log --replay --limit 1 --exclude db --exclude machine-0')).toMatch(
      /^unit-web-0: .*\n$/,
    );
  });

  it('ends quietly when its reader has gone', async () => {
    const watch = wisp.start('status --watch 200ms');
    watch.child.stdout.destroy();
    expect(await watch.result).toMatchObject({ code: 0, stderr: '' });
  });

  it('adds, detaches, attaches and removes storage', async () => {
    const until = (id, current) =>
      wisp.untilStatus('shop', ({ storage }) => storage.storage[id].status.current === current);
    expect(await out('add-storage db/0 data')).toBe('added storage data/1 to db/0\n');
    await until('data/1', 'attached');
    await wisp.ok('detach-storage data/0 data/1');
    await Promise.all([until('data/0', 'detached'), until('data/1', 'detached')]);
    await wisp.ok('attach-storage db/0 data/0');
    const { location } = (await wisp.json('storage')).storage['data/1'];
    expect(await out('remove-storage data/1 --no-destroy --until-gone')).toContain(location);
    expect(existsSync(location)).toBe(true);
    await until('data/0', 'attached');
  });

  it('lists what a removal takes, and removes nothing without a yes', async () => {
    expect(await out('remove-application db --dry-run')).toMatch(
      /^will remove application db\n.*- will detach storage data\/0.*- will remove unit db\/0/s,
    );
    expect(await wisp.run('remove-unit db/0', { stdin: 'n\n' })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('will remove unit db/0'),
    });
    expect(await wisp.run('remove-machine 0 --force')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Use --no-prompt'),
    });
    expect((await wisp.run('destroy-model shop --release-storage', { stdin: 'y\n' })).stderr).toContain(
      'not confirmed',
    );
    expect(await out('why')).toBe('Nothing in model "shop" is being removed.\n');
  });

  it('refuses a disabled command even with force', async () => {
    await wisp.ok('disable-command remove-object ask first');
    expect(await wisp.json('disabled-commands')).toEqual([
      { 'command-set': 'remove-object', message: 'ask first', user: 'admin' },
    ]);
    expect((await wisp.run('remove-relation 0 --force')).stderr).toContain('ask first');
    await wisp.ok('enable-command remove-object');
    expect(await out('remove-relation web db --until-gone')).toContain('relation 0 is gone');
  });

  it('removes each target alone, explains what blocks, and goes on once it is resolved', async () => {
    const removal = wisp.start('remove-unit web/9 web/0 --until-gone', { stdin: 'yes\n' });
    await removal.untilOutput('hook "stop" failed');
    expect(await wisp.run('remove-unit web/0 -y --until-gone --timeout 0')).toMatchObject({
      code: 3,
      stderr: expect.stringMatching(/exit code: 7.*\| cannot stop/s),
    });
    expect((await wisp.json('why web/0')).trees).toMatchObject([
      { reason: 'hook-failed', hook: 'stop', 'exit-code': 7 },
    ]);
    expect(await out('status')).toMatch(/web\/0\*? +error +idle \(dying\).*\nBlockers\n/s);
    expect(await out('resolve --all --no-retry')).toBe('web/0: skipped hook "stop"\n');
    const { code, stdout, stderr } = await removal.result;
    expect([code, stdout.endsWith('unit web/0 is gone\n')]).toEqual([1, true]);
    expect(stderr).toContain('web/9');
    expect(stdout).not.toContain('\x1b');
  });

  it('detaches on Ctrl-C, joins again with live progress, and remembers the outcome', async () => {
    await wisp.ok('add-unit web --to 0');
    await wisp.untilActive('shop', 2);
    const first = wisp.start('destroy-model shop --release-storage', { stdin: 'shop\n' });
    await first.untilOutput('hook "stop" failed');
    expect(await first.interrupt()).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('The destroy goes on'),
    });

    const second = wisp.start('destroy-model shop --release-storage -y', { terminal: true });
    await second.untilOutput(/Joined the destroy.*deadline in/s);
    await wisp.crash();
    await wisp.ok('start-controller test');
    await wisp.ok('resolved web/1 --no-retry');
    const { code, output } = await second.result;
    expect(code, output).toBe(0);
    expect(output).toContain('\x1b[2K');
    expect(output).toMatch(/Model "shop" is destroyed.\r\nStorage data\/0 is released; its data is in \//);

    expect(await out('switch')).toBe('test\n');
    expect(await wisp.run('destroy-model shop -y')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/already gone\nIt was destroyed at .* by admin/),
    });
    expect(await wisp.json('events -m shop')).toContainEqual(
      expect.objectContaining({
        type: 'removed',
        entity: { kind: 'model', id: 'shop' },
        'model-uuid': expect.any(String),
      }),
    );
  });
});

it('warns of leftovers, and retries or forgets each', async () => {
  await wisp.ok('add-model leaky');
  await wisp.ok('add-machine -n 2');
  const { machines } = await wisp.untilStatus('leaky', (status) =>
    Object.values(status.machines).every((machine) => machine['agent-pid']),
  );
  // The local cloud cannot delete a machine whose tag has become a directory.
  const tags = Object.values(machines).map(({ directory }) =>
    join(wisp.cloudDirectory, 'tags', `${basename(directory)}.json`),
  );
  for (const tag of tags) {
    rmSync(tag);
    mkdirSync(tag);
  }
  try {
    expect(await wisp.run('destroy-model leaky -y --force --timeout 0 --fail-on-leftovers')).toMatchObject({
      code: 4,
      stderr: expect.stringContaining('WARNING 2 leftovers'),
    });
    const leftovers = await wisp.json('leftovers');
    const [first, second] = ['0', '1'].map((id) => leftovers.find(({ owner }) => owner.id === id));
    expect(first).toMatchObject({ model: 'leaky', 'model-uuid': expect.any(String), goal: 'delete' });
    for (const { id } of [first, second]) {
      expect(await wisp.run(`retry-leftover ${id}`)).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/cannot clear the leftover: .*directory/),
      });
    }
    expect((await wisp.ok(`forget-leftover ${second.id}`, { stdin: 'y\n' })).stderr).toContain(
      ': machine 1, at ',
    );
    rmdirSync(tags[0]);
    // The controller's own next try may get there first.
    expect((await wisp.run(`retry-leftover ${first.id}`)).output).toMatch(/is cleared|not found/);
    expect(await out('leftovers')).toBe('There are no leftovers.\n');
  } finally {
    for (const tag of tags) rmSync(tag, { recursive: true, force: true });
  }
});
