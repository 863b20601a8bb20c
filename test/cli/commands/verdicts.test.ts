// What a command says is what happens: in a dry run, with a unit in error, and beside other commands.

import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { LIMITS } from '../../../shared/contract/limits.ts';
import { MINUTE } from '../../../shared/contract/text/duration.ts';
import { LoopbackCharmhub } from '../../support/charmhub.ts';
import { charm } from '../../support/control-plane.ts';
import { FAILS } from '../../support/played-agent.ts';
import { startDeploying } from '../bundle/deploying.ts';

const RESOURCES = { site: { type: 'file', filename: 'site.txt' } };

let it, hub, web, db, probe;

beforeAll(async () => {
  [it, hub] = await Promise.all([startDeploying(), LoopbackCharmhub.start()]);
  web = it.charms.write('web', {
    metadata: { requires: { db: 'kv' }, resources: RESOURCES },
    options: { title: { type: 'string' } },
  });
  const storage = { data: { type: 'filesystem', multiple: { range: '1-2' } } };
  db = it.charms.write('db', { metadata: { provides: { db: 'kv' }, storage } });
  probe = it.charms.write('probe', {
    metadata: { subordinate: true, requires: { host: { interface: 'juju-info', scope: 'container' } } },
  });
  await hub.publish('web', web);
});
afterAll(async () => {
  hub.stop();
  await it.stop();
});

async function addModel() {
  const model = await it.plane.addModel({ 'automatically-retry-hooks': false, 'charmhub-url': hub.url });
  const inModel = (run) => (line) => {
    const [command, ...words] = line.split(' ');
    return run(command, '-m', model.name, ...words);
  };
  return { ...model, wisp: inModel(it.wisp), ok: inModel(it.ok) };
}

describe('a dry run', () => {
  let model;
  beforeAll(async () => {
    model = await addModel();
    await model.ok(`deploy ${db}`);
    await model.ok(`deploy ${web} -n 2 --to 0,0`);
    await model.ok('integrate web db');
    await it.plane.settle();
  });

  test.each([
    ['a subordinate with units', () => `deploy ${probe} -n 1`, 'is a subordinate'],
    ['a name that is taken', () => `deploy ${web}`, 'already exists'],
    ['a machine that is not there', () => `deploy ${web} more --to 7`, 'machine "7" not found'],
    ['more storage than the charm takes', () => `deploy ${db} more --storage data=3`, 'at most 2 instances'],
    ['storage that is in use', () => `deploy ${db} more --attach-storage data/0`, 'is attached to db/0'],
    ['a refresh that breaks a relation', () => `refresh web --switch ${db}`, 'would break relation'],
  ])('refuses %s in the words of the real command', async (_, line, cause) => {
    const { error } = await model.wisp(`${line()} --dry-run`);
    expect(error).toContain(cause);
    expect(error).toBe((await model.wisp(line())).error);
  });

  test('of a bundle names the change that the controller would refuse', async () => {
    const bundle = it.file('applications: {more: {charm: ./db, num_units: 1}, web: {charm: ./probe}}');
    const { error } = await model.wisp(`deploy ${bundle} --force --dry-run`);
    expect(error).toMatch(/^ERROR cannot refresh web to local charm "probe": the new charm is a subordinate/);
    expect(error).toContain('A deploy would stop there, after 1 of 3 changes.');
  });

  test('is refused by a disabled command', async () => {
    const guarded = await addModel();
    await guarded.call('disableCommands', { set: 'all' });
    for (const source of [web, it.file('applications: {web: {charm: ./web}}')])
      expect((await guarded.wisp(`deploy ${source} --dry-run`)).error).toContain('disabled "all" commands');
  });

  test("gives a request no more than its user's own rights", async () => {
    const client = it.plane.clientFor(await it.plane.addUser('writer'));
    await model.call('grant', { user: 'writer', access: 'write' });
    const requests = [
      { route: 'addOffer', input: { application: 'db', endpoints: ['db'] } },
      { route: 'setTrust', input: { application: 'db', trust: true } },
      { route: 'setConfig', input: { application: 'web', set: { title: 'x' } } },
    ];
    expect((await client.call('rehearse', { model: model.name, requests })).answers).toMatchObject([
      { error: { code: 'forbidden' } },
      { error: { code: 'forbidden' } },
      { output: { changed: true } },
    ]);
    const tooMany = Array(LIMITS.rehearsedRequests + 1).fill(requests[2]);
    await expect(model.call('rehearse', { requests: tooMany })).rejects.toThrow('at most 500 changes');
  });

  test('of several removals lists what goes only with all of them', async () => {
    await model.ok('add-unit web');
    await model.ok('add-unit web --to 1');
    expect((await model.ok('remove-unit web/2 --dry-run')).stdout).toBe('will remove unit web/2\n');
    const { stdout, stderr, error } = await model.wisp('remove-unit web/2 web/9 web/3 --dry-run');
    expect(stdout).toBe('will remove unit web/2\nwill remove unit web/3\n- will remove machine 1\n');
    expect([stderr, error]).toEqual([
      expect.stringContaining('"web/9" not found'),
      expect.stringContaining('1 of 3 failed'),
    ]);
  });

  test('stores nothing, and downloads nothing', async () => {
    await it.plane.settle();
    const stored = () => it.plane.context.store.records().filter(({ pk }) => !pk.startsWith('work-leases'));
    const before = stored();
    const bundle = it.file(
      'machines: {0: {}}\napplications: {more: {charm: ./db, num_units: 2, to: [0, 0]}}',
    );
    for (const line of [
      'deploy ch:web hub',
      `deploy ${bundle}`,
      `refresh web --path ${web}`,
      'remove-application web db',
    ])
      await model.ok(`${line} --dry-run`);
    expect(stored()).toEqual(before);
    expect(hub.requests.filter((request) => request.includes('download'))).toEqual([]);
  });
});

describe('with a unit in error', () => {
  async function failing(source) {
    const model = await addModel();
    await model.ok(`deploy ${source} -n 2`);
    await model.runHooks(undefined, (unit, { name }) =>
      unit === 'web/0' && name === 'start' ? FAILS : undefined,
    );
    return model;
  }
  const HELD = /^WARNING web\/0 is in error, and will not take .* until its hook passes/;

  test('refresh says who will not take the charm, and what --force-units does on the same revision', async () => {
    const model = await failing('ch:web');
    expect(await model.ok('refresh web --force-units')).toMatchObject({
      stdout: expect.stringMatching(/^"web" stays with/),
      stderr: expect.stringContaining('web/0 is in error with this charm already, so this retries no hook'),
    });
    await hub.publish('web', web);
    expect((await model.ok('refresh web')).stderr).toMatch(HELD);
    await model.runHooks();
    expect(await model.ok('refresh web')).toMatchObject({
      stdout: expect.not.stringContaining('up-to-date'),
      stderr: expect.stringMatching(HELD),
    });

    expect(await model.ok('refresh web --revision 2 --force-units')).toMatchObject({
      stdout:
        '"web" stays with Charmhub charm "web", revision 2 in channel latest/stable.\n' +
        'web/0 is in error, and will take this charm at once and retry its hook with it.\n',
      stderr: '',
    });
    expect(await model.runHooks()).toEqual({ 'web/0': 'start upgrade-charm config-changed' });
    expect((await model.ok('refresh web')).stdout).toContain('already up-to-date');
    expect((await model.ok('refresh web --config title=new')).stdout).toMatch(
      /stays with .*\nChanged its options\.\n$/,
    );
  });

  test('so do attach-resource and a bundle, and --force-units needs no path for a local charm', async () => {
    const model = await failing(web);
    const site = it.file('new');
    expect((await model.ok(`attach-resource web site=${site}`)).stderr).toMatch(HELD);
    const bundle = it.file(
      `applications: {web: {charm: ./web, num_units: 2, resources: {site: ${it.file('newer')}}}}`,
    );
    expect((await model.ok(`deploy ${bundle}`)).stderr).toMatch(HELD);
    expect((await model.ok('refresh web --force-units')).stdout).toContain(
      'web/0 is in error, and will take',
    );
    expect((await model.runHooks())['web/0']).toBe('start upgrade-charm config-changed');
  });

  test('a removal says what it will wait for, unless it is forced', async () => {
    const model = await failing(web);
    expect((await model.ok('remove-unit web/1 --no-prompt')).stderr).toBe('');
    for (const flag of ['--dry-run', '--no-prompt'])
      expect((await model.ok(`remove-unit web/0 ${flag}`)).stderr).toMatch(
        /^WARNING unit web\/0 has to wait .*\n.*hook "start" failed/,
      );
    expect((await model.ok('remove-unit web/0 --force --no-prompt')).stderr).toBe('');
  });

  test('refresh, resolved and detach-storage say when an agent is lost', async () => {
    const model = await failing(web);
    await model.ok(`deploy ${db} --storage data=2`);
    await model.runHooks();
    await it.plane.skip(3 * MINUTE);
    expect((await model.ok(`refresh web --path ${web}`)).stderr).toContain(
      'web/1 will not take this charm while its agent is lost',
    );
    expect((await model.ok('resolved web/0')).stderr).toContain('the agent of web/0 is lost');
    expect((await model.ok('detach-storage data/0')).stderr).toContain('[agent-lost]');
  });
});

describe('commands at the same moment', () => {
  /** Holds each request for this path until `count` of them have come, so that all have looked before any acts. */
  function meetAt(path, count) {
    const all = Promise.withResolvers();
    it.plane.faults.beforeRequest = async ({ rawPath }) => {
      if (!rawPath.endsWith(path)) return;
      if (--count === 0) all.resolve();
      await all.promise;
    };
  }
  const together = async (model, lines) => {
    const ended = await Promise.all(lines.map((line) => model.wisp(line)));
    it.plane.faults.beforeRequest = undefined;
    return ended.flatMap(({ error }) => error ?? []);
  };

  test('all integrate with one offer, through one SAAS', async () => {
    const [data, model] = [await it.plane.addModel({}, 'data'), await addModel()];
    await data.deploy('db', charm({ provides: { db: 'kv' } }), { units: 0 });
    await data.call('addOffer', { application: 'db', endpoints: ['db'] });
    for (const name of 'abc') await model.deploy(name, charm({ requires: { db: 'kv' } }), { units: 0 });
    meetAt('/saas', 4);
    const lines = [...[...'abc'].map((name) => `integrate ${name} admin/data.db`), 'consume admin/data.db'];
    expect(await together(model, lines)).toEqual([]);
    await it.plane.settle();
    const { consumers } = await data.call('showOffer', { offer: 'db' });
    expect(consumers.map(({ relations }) => relations.length)).toEqual([3]);

    await data.call('addOffer', { application: 'db', endpoints: ['db'], name: 'other' });
    expect((await model.wisp('consume admin/data.other db')).error).toContain('SAAS "db" already exists');
  });

  test.each(['/applications', '/machines'])(
    'deploy one bundle once between them, when they meet at %s',
    async (path) => {
      const earlier = 'applications: {db: {charm: ./db}, web: {charm: ./web}}\nrelations: [[web, db]]';
      const model = await addModel();
      if (path === '/machines') await model.ok(`deploy ${it.file(earlier)}`);
      const bundle = it.file(
        'machines: {0: {}}\napplications: {db: {charm: ./db, num_units: 1, to: [0]}, web: {charm: ./web, num_units: 3, to: [0]}}\nrelations: [[web, db]]',
      );
      meetAt(path, 3);
      expect(await together(model, Array(3).fill(`deploy ${bundle}`))).toEqual([]);
      const { applications, machines, relations } = await model.call('layout');
      expect(applications.db.units).toEqual([{ name: 'db/0', machine: '0' }]);
      expect(applications.web.units.map(({ machine }) => machine)).toEqual(['0', '1', '2']);
      expect([Object.keys(machines).length, relations.length]).toEqual([3, 1]);
    },
  );
});
