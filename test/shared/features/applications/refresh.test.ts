import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { LIMITS } from '../../../../shared/contract/limits.ts';
import { MINUTE } from '../../../../shared/contract/text/duration.ts';
import { partitionOf } from '../../../../shared/kernel/store/collection.ts';
import { readItems } from '../../../../shared/kernel/store/reading.ts';
import { blobPrefix } from '../../../../shared/records/entities/upload.ts';
import { charm, startControlPlane, until } from '../../../support/control-plane.ts';
import { MemoryStore } from '../../../support/memory-store.ts';
import { FAILS } from '../../../support/played-agent.ts';

let plane;
beforeAll(async () => {
  plane = await startControlPlane({ store: new MemoryStore() });
});
afterAll(() => plane.stop());

async function deployed(description, options = {}) {
  const model = await plane.addModel({ 'automatically-retry-hooks': false });
  await model.deploy('app', description, options);
  await model.runHooks();
  const refresh = async (next, more = {}) => {
    const replacement = {
      upload: await plane.upload(model.name),
      description: next,
      origin: { source: 'local' },
    };
    return model.call('refresh', { application: 'app', charm: replacement, ...more });
  };
  const blobs = async () => (await plane.context.blobs.listSome(blobPrefix(model.uuid))).length;
  const unit = async (name = 'app/0') => (await model.status()).applications.app.units[name];
  return { ...model, refresh, blobs, unit };
}

describe('a refresh', () => {
  test('brings new options, peers and storage, ends a dropped peer relation, and frees the old archive', async () => {
    const options = { kept: { type: 'int' }, retyped: { type: 'int' }, gone: { type: 'string' } };
    const model = await deployed(charm({ peers: { old: 'old' }, options }), {
      config: { kept: 1, retyped: 2, gone: 'x' },
    });
    const next = charm({
      peers: { ring: 'ring' },
      storage: [{ name: 'data' }],
      options: { kept: { type: 'int' }, retyped: { type: 'string' }, added: { type: 'boolean' } },
    });
    const reply = await model.refresh(next, {
      config: { added: 'yes' },
      storage: [{ name: 'data', sizeMib: 5 }],
    });
    expect(reply).toEqual({
      revision: 1,
      droppedOptions: ['gone'],
      changed: ['storage', 'options'],
      units: [],
    });
    expect(await model.unit()).toMatchObject({
      'upgrading-from': 'local:test-0',
      'juju-status': { current: 'executing' },
    });

    const configs = [];
    const traces = await model.runHooks(undefined, (_, hook) => void configs.push(hook.config));
    const hooks = traces['app/0'].split(' ');
    // The volume may arrive before or after the other hooks.
    expect(hooks.filter((hook) => hook !== 'data-storage-attached')).toEqual([
      'upgrade-charm',
      'ring-relation-created',
      'config-changed',
    ]);
    expect(hooks).toContain('data-storage-attached');
    expect(configs[0]).toEqual({ kept: 1, retyped: '2', added: true });
    const status = await model.status();
    expect(status.applications.app).toMatchObject({ charm: 'local:test-1', 'charm-rev': 1 });
    expect(status.applications.app.units['app/0']).not.toHaveProperty('upgrading-from');
    expect(status.relations.map(({ provider }) => provider)).toEqual(['app:ring']);
    expect(status.storage.storage['data/0']['size-mib']).toBe(5);
    await plane.skip(MINUTE);
    expect(await model.blobs()).toBe(1);
  });

  test('starts no hook until the agent has the new charm, and gives a new unit only install', async () => {
    const model = await deployed(charm());
    const agent = model.agent(0);
    const onDisk = async () => (await agent.poll()).units[0].charm.sha256;
    const begin = (sha256) =>
      agent.client.call('beginHook', { unit: 'app/0', run: randomUUID(), charm: sha256 });
    const old = await onDisk();
    await model.call('addUnits', { application: 'app' });
    await model.refresh(charm());
    expect(await onDisk()).toBe(old);
    expect(await begin(old)).toEqual({ askAgainInMs: expect.any(Number) });
    expect(await onDisk()).not.toBe(old);
    expect((await begin(await onDisk())).hook.name).toBe('upgrade-charm');
    await plane.settle();
    expect((await model.runHooks(['1']))['app/1']).toMatch(/^install leader-\S+ config-changed start$/);
  });

  test("gives a unit the new charm's actions only once it has that charm", async () => {
    const model = await deployed(charm());
    const added = { description: '', parallel: false, schema: { type: 'object' } };
    await model.refresh({ ...charm(), actions: { added } });
    const run = () => model.call('runAction', { units: ['app/0'], action: 'added' });
    await expect(run()).rejects.toThrow('"added" is not defined');
    await model.runHooks();
    expect((await run()).tasks).toHaveLength(1);
  });

  test('reaches a unit whose agent cannot install the charm that it has', async () => {
    const model = await deployed(charm());
    const agent = model.agent(0);
    await agent.client.call('reportFault', { unit: 'app/0', message: 'cannot install the charm' });
    await model.refresh(charm());
    const { sha256 } = await model.call('getCharm', { application: 'app' });
    expect((await agent.poll()).units[0].charm.sha256).toBe(sha256);
  });

  test('leaves a unit in error with its charm, options and archive, until it is forced', async () => {
    const model = await deployed(charm({ options: { gone: { type: 'int' }, kept: { type: 'int' } } }));
    await model.call('setConfig', { application: 'app', set: { gone: 1 } });
    await model.runHooks(undefined, () => FAILS);
    const next = charm({ options: { kept: { type: 'int' } } });
    await model.refresh(next, { config: { kept: 2 } });
    await plane.skip(MINUTE);
    expect(await model.blobs()).toBe(2);
    await model.call('resolveUnit', { unit: 'app/0' });
    const retry = await model.agent(0).begin('app/0');
    expect(retry.hook).toMatchObject({ name: 'config-changed', config: { gone: 1, kept: 2 } });
    await retry.finish(FAILS);
    expect(await model.unit()).toMatchObject({
      'upgrading-from': 'local:test-0',
      'juju-status': { current: 'idle' },
    });

    await model.refresh(next, { forceUnits: true });
    expect(await model.runHooks()).toEqual({ 'app/0': 'config-changed upgrade-charm config-changed' });
    await plane.skip(MINUTE);
    expect(await model.blobs()).toBe(1);
  });

  test('with forced units lets a fixed charm end a removal that a hook blocks', async () => {
    const model = await deployed(charm());
    await model.remove('unit', 'app/0');
    expect(await model.runHooks(undefined, () => FAILS)).toEqual({ 'app/0': 'stop' });
    await model.refresh(charm({ storage: [{ name: 'data' }] }), { forceUnits: true });
    expect(await model.runHooks()).toEqual({ 'app/0': 'stop remove' });
    expect((await model.status()).storage).toBeUndefined();
  });

  test('is refused, changing nothing, when the new charm would break what is in use', async () => {
    const present = {
      provides: { db: 'kv', shared: 'kv', spare: 'kv' },
      peers: { ring: 'ring' },
      storage: [{ name: 'data', maximumCount: 2 }],
    };
    const model = await deployed(charm(present), { storage: [{ name: 'data', count: 2 }] });
    await model.deploy('web', charm({ requires: { db: 'kv' } }), { units: 0 });
    await model.call('integrate', { endpoints: ['web', 'app:db'] });
    await model.call('addOffer', { application: 'app', name: 'out', endpoints: ['shared'] });
    for (const [change, message] of [
      [{ provides: { shared: 'kv' } }, 'drops endpoint "db", which would break relation "web:db app:db"'],
      [{ provides: { db: 'sql', shared: 'kv' } }, 'changes endpoint "db"'],
      [{ provides: { db: 'kv' } }, 'endpoint "shared", which offer "out" shares'],
      [{ peers: { ring: 'other' } }, 'changes endpoint "ring"'],
      [{ storage: [] }, 'drops storage "data", which app/0 uses'],
      [{ storage: [{ name: 'data', location: '/srv' }] }, 'changes "location" of storage "data"'],
      [{ storage: [{ name: 'data', maximumCount: 1 }] }, 'takes at most 1 instance of storage "data"'],
      [{ container: { host: 'juju-info' } }, 'is a subordinate'],
    ]) {
      await expect(model.refresh(charm({ ...present, ...change }))).rejects.toThrow(message);
    }
    await expect(model.refresh(charm(present), { config: { x: 1 } })).rejects.toThrow('unknown option "x"');
    expect(await model.refresh(charm({ ...present, provides: { db: 'kv', shared: 'kv' } }))).toMatchObject({
      revision: 1,
    });
  });

  test('can be repeated past the limit of earlier charms, since those that no unit runs do not count', async () => {
    const model = await deployed(charm());
    plane.faults.dropEvents = true;
    for (let count = 0; count <= LIMITS.retiredCharms; count++) await model.refresh(charm());
    plane.faults.dropEvents = false;
    await plane.skip(MINUTE);
    expect(await model.blobs()).toBe(2);
    expect(await model.runHooks()).toEqual({ 'app/0': 'upgrade-charm config-changed' });
  });
});

test('resources are replaced, announced with upgrade-charm, and removed with their application', async () => {
  const declaring = (...names) => ({
    ...charm(),
    resources: names.map((name) => ({ name, type: 'file', filename: `${name}.tgz` })),
  });
  const model = await deployed(declaring('site', 'logo', 'unset'));
  const attach = async (...names) => {
    const resources = await Promise.all(
      names.map(async (name) => ({ name, upload: await plane.upload(model.name) })),
    );
    await model.call('refresh', { application: 'app', resources });
  };
  await attach('site', 'logo');
  await attach('site');
  const { hook, run, finish } = await model.agent(0).begin('app/0');
  const ask = (name) => model.agent(0).client.call('resourceUrl', { unit: 'app/0', run, name });
  const { resources } = await model.call('getCharm', { application: 'app' });
  expect(hook.name).toBe('upgrade-charm');
  expect(resources).toMatchObject([{ name: 'site', origin: 'upload', user: 'admin' }, { name: 'logo' }]);
  expect((await ask('site')).file).toMatchObject({ filename: 'site.tgz', sha256: resources[0].sha256 });
  expect([await ask('unset'), await ask('other')]).toEqual([{}, {}]);
  await finish();
  await plane.settle();
  expect(await model.blobs()).toBe(3);

  await model.refresh(declaring('site'));
  expect((await model.call('getCharm', { application: 'app' })).resources).toEqual([resources[0]]);
  await model.remove('application', 'app', { force: true, noWait: true });
  await until(async () => expect(await model.blobs()).toBe(0));
  const left = await readItems(plane.context.store, partitionOf('data', model.uuid));
  expect(left.map(({ sk }) => sk).filter((sk) => !sk.startsWith('sequence#'))).toEqual([]);
  await model.deploy('app', declaring('site'), { units: 0 });
  await expect(attach('logo')).rejects.toThrow('the charm has no resource "logo"');
});
