import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { LIMITS } from '../../../../shared/contract/limits.ts';
import { HOUR, MINUTE } from '../../../../shared/contract/text/duration.ts';
import { charm, startControlPlane, until } from '../../../support/control-plane.ts';
import { MemoryStore } from '../../../support/memory-store.ts';
import { strayRecords } from '../../../support/stray-records.ts';
import { beginWithTools, inHook, POKE, secretHooks } from '../../../support/tool-calls.ts';

// One story in one model, where db/0 leads db/1 and both are related to web/0.

let plane, model, relation;
const NOW = { force: true, noWait: true };
const WEB = charm({ requires: { db: 'sql' }, options: { ...POKE, token: { type: 'secret' } } });

beforeAll(async () => {
  plane = await startControlPlane({ store: new MemoryStore() });
  // Time is skipped without the agents polling, and no leader may lapse.
  plane.context.settings['agent-lost-after'] = 100 * HOUR;
  model = await plane.addModel();
  await model.deploy('db', charm({ provides: { sql: 'sql' }, options: POKE }), { units: 2 });
  await model.deploy('web', WEB);
  await model.agent(0).poll();
  relation = (await model.call('integrate', { endpoints: ['db', 'web'] })).id;
  await model.runHooks();
});
afterAll(async () => {
  await plane.stop();
  expect(plane.errors).toEqual([]);
});

/** Runs tools in one hook, and gives what the last printed. */
const run = (unit, ...commands) =>
  inHook(model, unit, async ({ tool }) => {
    let printed;
    for (const command of commands) printed = await tool(command);
    return printed;
  });
const idOf = (uri) => uri.slice(-20);
const show = (uri) => model.call('showSecret', { secret: idOf(uri) });
const revisions = async (uri) => (await show(uri)).revisions.map(({ revision }) => revision);
const list = async () => (await model.call('listSecrets')).items;
const base64 = (text) => Buffer.from(text).toString('base64');
const noResidue = () =>
  until(async () =>
    expect(await strayRecords(plane.engines.directory, plane.context.store.records())).toEqual([]),
  );
const shared = (flags) =>
  inHook(model, 'db/0', async ({ tool }) => {
    const uri = await tool(`secret-add ${flags}`);
    await tool(`secret-grant --relation ${relation} ${uri}`);
    return uri;
  });

describe('a hook', () => {
  test('gives content in every form, and reads its own writes', async () => {
    const files = { '/pem': 'a\nb\n', '/all': '\uFEFFport: 1.30\r\nflag: yes\r\nraw#base64: AP8=\r\n' };
    const script = async ({ tool, json }) => {
      const uri = await tool(
        'secret-add --label forms --description d --expire 2040-01-01T01:00:00+01:00 --rotate daily --owner unit ' +
          '--file /all key#file=/pem pair=a=b coded#base64=aGk=',
      );
      expect(uri).toMatch(new RegExp(`^secret://${model.uuid}/[0-9a-v]{19}[0g]$`));
      expect(await json(`secret-get ${idOf(uri)}`)).toMatchObject({
        port: '1.30',
        flag: 'yes',
        key: 'a\nb\n',
      });
      expect(await tool(`secret-get secret:${idOf(uri)} raw#base64`)).toBe('AP8=');
      expect([await tool(`secret-get ${uri} pair`), await tool(`secret-get ${uri} coded`)]).toEqual([
        'a=b',
        'hi',
      ]);
      await tool(`secret-set --owner application ${uri} --label renamed only=this`);
      expect(await tool('secret-get --label renamed')).toBe('only: this');
      expect(await tool('secret-get --label forms')).toBe('ERROR secret "forms" not found');
      expect(await json('secret-ids')).toEqual([idOf(uri)]);
      return [uri, await json('secret-info-get --label renamed')];
    };
    const [uri, before] = await inHook(model, 'db/1', script, files);
    const info = { revision: 1, label: 'renamed', owner: 'unit', description: 'd', rotation: 'daily' };
    expect(before).toEqual({ [idOf(uri)]: { ...info, expiry: '2040-01-01T00:00:00Z' } });
    expect(JSON.parse(await run('db/1', `secret-info-get ${uri} --format=json`))).toEqual({
      [idOf(uri)]: { ...before[idOf(uri)], rotates: expect.any(String) },
    });
    expect(await run('db/0', `secret-get ${uri}`)).toMatch(/^ERROR .*permission denied/);
    expect(await run('db/1', `secret-remove ${uri}`, `secret-get ${uri}`)).toMatch(/not found/);
    expect(await list()).toEqual([]);
  });

  test('is told what is wrong, and never the value', async () => {
    const missing = `secret:${'0'.repeat(20)}`;
    const files = {
      '/bad': 'key: "hunter2\n',
      '/alias': 'key: *hunter2',
      '/big': 'x'.repeat(LIMITS.secretBytes),
    };
    const cases = {
      'secret-add': 'missing secret value',
      'secret-add hunter2': 'key value 1 not valid',
      'secret-add hunter2==': 'key value 1 not valid',
      'secret-add ab=hunter2': 'key "ab" not valid',
      'secret-add key#base64=hunter2': 'not valid base64',
      'secret-add --file /bad': 'not valid YAML',
      'secret-add --file /alias': '/alias, line 1: an alias refers to no anchor',
      'secret-add key#file=/big': 'at most 280 KiB',
      'secret-add --rotate often key=hunter2': 'rotate policy "often" not valid',
      'secret-add --expire soon key=hunter2': 'expire time or duration "soon" not valid',
      'secret-add --owner me key=hunter2': 'secret owner "me" not valid',
      'secret-add key=hunter2': 'this unit is not the leader',
      'secret-set key=hunter2': 'missing secret URI',
      'secret-get': 'require either a secret URI or label',
      'secret-get nonsense': 'secret URI "nonsense" not valid',
      [`secret-get ${missing} --peek --refresh`]: 'one of --peek or --refresh',
      [`secret-info-get ${missing} --label x`]: 'but not both',
      [`secret-grant ${missing}`]: 'no relation id specified',
      [`secret-grant ${missing} -r ${relation} --unit db/0`]: 'cannot specify unit "db/0"',
      ...Object.fromEntries(
        ['get', 'info-get', 'remove', 'set key=hunter2', `grant -r ${relation}`, 'revoke --app web'].map(
          (rest) => [`secret-${rest.replace(/ |$/, ` ${missing}$&`)}`, `secret "${idOf(missing)}" not found`],
        ),
      ),
    };
    const script = async ({ tool }) => {
      for (const [command, cause] of Object.entries(cases)) {
        const printed = await tool(command);
        expect(printed, command).toMatch(/^ERROR /);
        expect(printed, command).toContain(cause);
        expect(printed, command).not.toContain('hunter2');
      }
    };
    await inHook(model, 'db/1', script, files);
  });

  test('commits its secrets only if it succeeds, with its other writes, and once', async () => {
    const attempt = async (extra = '') => {
      const running = await beginWithTools(model, 'db/0');
      const uri = await running.tool('secret-add --label once key=value');
      await running.tool(`relation-set -r ${relation} uri=${uri}`);
      if (extra) running.context.writes.change({ addStorage: { [extra]: 1 } });
      return running;
    };
    const retry = () => model.call('resolveUnit', { unit: 'db/0', retry: true });
    await model.call('setConfig', { application: 'db', set: { poke: -1 } });
    await (await attempt()).fail();
    await retry();
    expect((await (await attempt('undeclared')).succeed()).rejected).toContain('undeclared');
    expect(await list()).toEqual([]);
    await retry();
    const good = await attempt();
    await Promise.all([good.succeed(), good.succeed()]);
    const [secret, ...more] = await list();
    expect([secret.label, secret.revisions.length, more]).toEqual(['once', 1, []]);
    expect(await run('db/0', 'secret-add --label once key=other')).toContain('label "once" already exists');
    await run('db/0', `secret-remove ${secret.id} --revision 1`);
    expect(await list()).toEqual([]);
    await model.runHooks();
  });
});

describe("a charm's secret", () => {
  test('is tracked by each reader, and its owner is told when a revision is unused', async () => {
    const uri = await shared('--label mine pass=one');
    expect(await run('web/0', `secret-get ${uri} --label theirs`)).toBe('pass: one');
    expect(await run('db/1', 'secret-get --label mine')).toBe('pass: one');
    expect(await run('db/1', `secret-set ${uri} pass=no`)).toBe('ERROR this unit is not the leader');
    expect(await run('db/1', `secret-info-get ${uri}`)).toContain('not found');
    await run('db/0', `secret-set ${uri} pass=one`);
    expect(await secretHooks(model)).toEqual([]);

    const web = model.agent(2);
    const quiet = (await web.poll()).units[0].revision;
    await run('db/0', `secret-set ${uri} pass=skipped`, `secret-set ${uri} pass=two`);
    await until(async () => expect((await web.poll()).units[0].revision).not.toBe(quiet));
    expect(await secretHooks(model)).toEqual(['db/1 secret-changed mine', 'web/0 secret-changed theirs']);
    expect(await run('web/0', 'secret-get --label theirs --peek')).toBe('pass: two');
    expect(await run('web/0', 'secret-get --label theirs')).toBe('pass: one');
    expect(await run('web/0', `secret-get ${uri} --refresh`, 'secret-get --label theirs')).toBe('pass: two');
    expect(await secretHooks(model)).toEqual([]);
    await run('db/1', `secret-get ${uri} --refresh`);
    expect(await secretHooks(model)).toEqual(['db/0 secret-remove mine 1']);
    await run('db/0', `secret-remove ${uri} --revision 1`);
    expect(await revisions(uri)).toEqual([2]);

    await web.poll();
    const spies = ['get', 'query', 'write'].map((method) => vi.spyOn(plane.context.store, method));
    await until(async () => {
      vi.clearAllMocks();
      await web.poll();
      expect(spies.flatMap(({ mock }) => mock.calls)).toHaveLength(3);
    });
    vi.restoreAllMocks();
  });

  test('can be read only where it is granted, and not from before the grant', async () => {
    const uri = await run('db/1', 'secret-add --owner unit pass=old');
    expect(await run('web/0', `secret-get ${uri}`)).toContain('permission denied');
    await run('db/1', `secret-set ${uri} pass=new`, `secret-grant -r ${relation} --unit web/7 ${uri}`);
    expect(await run('web/0', `secret-get ${uri}`)).toContain('permission denied');
    await run(
      'db/1',
      `secret-grant -r sql:${relation} --unit web/0 ${uri}`,
      `secret-revoke --unit web/7 ${uri}`,
    );
    expect(JSON.parse(await run('db/1', `secret-info-get ${uri} --format=json`))[idOf(uri)].access).toEqual([
      { target: 'unit-web-0', scope: 'relation-web.db#db.sql', role: 'view' },
    ]);
    await inHook(model, 'web/0', async ({ tool, context }) => {
      expect(await tool(`secret-get ${uri} pass`)).toBe('new');
      await expect(context.ask('readSecret', { id: idOf(uri), revision: 1 })).rejects.toThrow('not found');
      expect(await tool(`secret-set ${uri} pass=mine`)).toContain('not found');
    });
    await run(
      'db/1',
      `secret-revoke --relation ${relation} --app web ${uri}`,
      `secret-set ${uri} pass=newer`,
    );
    expect(await run('web/0', `secret-get ${uri}`)).toContain('permission denied');
    expect(await secretHooks(model)).toEqual(['db/1 secret-remove 1', 'db/1 secret-remove 2']);
  });

  test.for(['secret-remove', 'secret-revoke --relation 0'])(
    'is forgotten by a unit whose first reading of it, among very many, commits just after %s',
    async (command, { onTestFinished }) => {
      const all = [];
      while (all.length < 52) all.push(await shared('key=value'));
      const uri = all.at(-1);
      const { store } = plane.context;
      const write = store.write.bind(store);
      const isTracked = () =>
        store.records().some(({ value }) => value.tracked?.[idOf(uri)] && value.holder.name === 'web/0');
      const isReviewed = () =>
        !store.records().some(({ pk, sk }) => pk === 'work' && sk.includes('#secret#'));
      onTestFinished(() => void delete store.write);
      let raced = false;
      store.write = async (writes) => {
        if (!writes.some(({ key }) => key.sk.startsWith('secret-holding#unit:web/0'))) return write(writes);
        delete store.write;
        await run('db/0', `${command} ${uri}`);
        await until(() => expect(isReviewed()).toBe(true));
        await write(writes);
        raced = isTracked();
      };
      expect(await run('web/0', ...all.map((each) => `secret-get ${each} key`))).toBe('value');
      expect(raced).toBe(true);
      await until(() => expect(isTracked()).toBe(false));
      for (const some of [all.slice(0, 26), all.slice(26)])
        await run('db/0', ...some.map((each) => `secret-remove ${each}`));
    },
  );

  test('is rotated and expires on time, with reminders until its owner acts', async () => {
    const uri = await run('db/0', 'secret-add --label timed --rotate hourly --expire 90m pass=one');
    await run('db/1', 'secret-add --owner unit --rotate yearly --expire 8760h pass=one');
    expect(await secretHooks(model)).toEqual([]);
    const quiet = (await model.agent(0).poll()).units[0].revision;
    await plane.skip(HOUR);
    expect((await model.agent(0).poll()).units[0].revision).not.toBe(quiet);
    expect(await secretHooks(model)).toEqual(['db/0 secret-rotate timed']);
    await plane.skip(5 * MINUTE);
    const rotating = await beginWithTools(model, 'db/0');
    expect(rotating.hook).toMatchObject({ name: 'secret-rotate', secret: { uri: `secret:${idOf(uri)}` } });
    await rotating.tool(`secret-set ${uri} pass=two`);
    await rotating.succeed();
    expect(await secretHooks(model)).toEqual(['db/0 secret-remove timed 1']);
    for (const wait of [30 * MINUTE, 5 * MINUTE]) {
      await plane.skip(wait);
      expect(await secretHooks(model)).toEqual(['db/0 secret-expired timed 1']);
    }
    await run('db/0', `secret-remove ${uri} --revision 1`, `secret-set ${uri} --rotate never`);
    await plane.skip(HOUR);
    expect(await secretHooks(model)).toEqual([]);
  });
});

describe("a user's secret", () => {
  const secret = 'api token';

  test('is added once, read where it is granted, and pruned when asked', async () => {
    const input = { name: secret, content: { key: base64('one') } };
    const send = () =>
      fetch(`${plane.engines.apiUrl}/v1/models/${model.name}/secrets`, {
        method: 'POST',
        headers: { authorization: `Bearer ${plane.adminToken}`, 'idempotency-key': 'same' },
        body: JSON.stringify(input),
      }).then((reply) => reply.json());
    const { id } = await send();
    expect(await send()).toEqual({ id });
    await expect(model.call('addSecret', input)).rejects.toThrow('name "api token" already exists');
    const configure = (token) => model.call('setConfig', { application: 'web', set: { token } });
    await expect(configure('secret:hunter2')).rejects.toThrow(/expected a secret URI$/);
    await configure(`secret:${id}`);
    expect(await run('web/0', `secret-get ${id}`)).toContain('permission denied');
    await model.call('grantSecret', { secret, applications: ['web'] });
    expect(await run('web/0', `secret-get ${id} key`)).toBe('one');

    for (const text of ['two', 'three'])
      await model.call('updateSecret', { secret, content: { key: base64(text) } });
    await model.call('updateSecret', { secret, autoPrune: true });
    expect(await secretHooks(model)).toEqual(['web/0 secret-changed']);
    expect(await revisions(id)).toEqual([1, 3]);
    expect(await run('web/0', `secret-get ${id} key --refresh`)).toBe('three');
    await until(async () => expect(await revisions(id)).toEqual([3]));
  });

  test("is revealed only to admins, and no user changes a charm's", async () => {
    const writer = plane.clientFor(await plane.addUser('writer'));
    await model.call('grant', { user: 'writer', access: 'write' });
    await expect(writer.call('revealSecret', { model: model.name, secret })).rejects.toThrow('admin access');
    expect((await model.call('revealSecret', { secret })).content).toEqual({ key: base64('three') });
    const { id } = (await list()).find(({ label }) => label === 'mine');
    await expect(model.call('removeSecret', { secret: id })).rejects.toThrow('belongs to application db');
  });

  test('that is revoked does not leave a unit stuck on its failed hook', async () => {
    await model.call('updateSecret', { secret, content: { key: base64('four') } });
    const changed = await beginWithTools(model, 'web/0');
    expect(changed.hook.name).toBe('secret-changed');
    await changed.fail();
    await model.call('revokeSecret', { secret, applications: ['web'] });
    await model.runHooks();
    expect((await model.status()).applications.web.units['web/0']['juju-status'].current).toBe('idle');
  });
});

describe('removal', () => {
  test("of a secret just before a new reader's commit leaves nothing that tracks it", async () => {
    const uri = await shared('pass=one');
    const { store } = plane.context;
    await inHook(model, 'web/0', async ({ tool }) => {
      expect(await tool(`secret-get ${uri}`)).toBe('pass: one');
      await plane.settle();
      const held = vi.spyOn(store, 'write').mockImplementationOnce(async (writes) => {
        held.mockRestore();
        expect(JSON.stringify(writes)).toContain(idOf(uri));
        await run('db/0', `secret-remove ${uri}`);
        await plane.settle();
        return store.write(writes);
      });
    });
    expect(JSON.stringify(store.records())).not.toContain(idOf(uri));
  });

  test('of a unit takes its secrets and its grants, and of a relation revokes the rest', async () => {
    const uri = await shared('pass=one');
    const forOne = await run('web/0', 'secret-add pass=one');
    await run('web/0', `secret-grant -r ${relation} --unit db/1 ${forOne}`);
    expect(await run('db/1', `secret-get ${forOne}`)).toBe('pass: one');
    await model.remove('unit', 'db/1');
    await model.runHooks();
    expect((await show(forOne)).grants).toEqual([]);
    await run('web/0', `secret-remove ${forOne}`);
    await model.remove('relation', relation);
    await model.runHooks();
    await noResidue();
    expect(await run('web/0', `secret-get ${uri}`)).toContain('permission denied');
    expect((await list()).flatMap(({ grants }) => grants)).toEqual([]);
    expect(new Set((await list()).map(({ owner }) => owner.kind))).toEqual(new Set(['application', 'model']));
  });

  test('by force takes all of many secrets, and a new application of the same name inherits nothing', async () => {
    const adds = Array(LIMITS.secretsPerHook).fill('secret-add --rotate yearly pass=one');
    expect(await run('web/0', ...adds, adds[0])).toContain(`at most ${LIMITS.secretsPerHook} secrets`);
    const ids = (await run('web/0', 'secret-ids')).split('\n');
    await run('web/0', ...ids.map((id) => `secret-set ${id} --expire 1h pass=two`));
    await model.call('grantSecret', { secret: 'api token', applications: ['web'] });
    await model.remove('application', 'web', NOW);
    await until(async () => expect((await model.status()).applications.web).toBeUndefined());
    await model.deploy('web', WEB);
    await model.runHooks();
    await noResidue();
    const { id } = await model.call('showSecret', { secret: 'api token' });
    expect(await run('web/1', `secret-get ${id}`)).toContain('permission denied');
    expect(await run('web/1', 'secret-ids --format=json')).toBe('[]');
  });

  test('of the model leaves no record of a secret, nor a deadline', async () => {
    await run('db/0', 'secret-add --rotate yearly pass=one');
    await plane.settle();
    await model.call('destroyModel', NOW);
    await model.untilDestruction(({ phase }) => phase === 'done');
    await noResidue();
    const records = plane.context.store.records();
    expect(records.filter(({ sk }) => sk.includes('secret'))).toEqual([]);
  });
});
