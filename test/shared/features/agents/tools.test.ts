import { afterAll, beforeAll, expect, test } from 'vitest';
import { LIMITS } from '../../../../shared/contract/limits.ts';
import { consume } from '../../../support/consuming.ts';
import { charm, startControlPlane } from '../../../support/control-plane.ts';
import { strayRecords } from '../../../support/stray-records.ts';
import { beginWithTools } from '../../../support/tool-calls.ts';
import { changeConfig, deployed, inHook, options, SERVER, succeeded, unitStatus } from './in-hook.ts';

let plane;
beforeAll(async () => {
  plane = await startControlPlane();
});
afterAll(() => plane.stop());

test("a snapshot has the unset options, extra bindings and the model's settings", async () => {
  const config = { 'juju-http-proxy': 'http://proxy:3128', 'logging-config': 'warn; unit.app/1=trace' };
  const model = await deployed(plane, { units: 2 }, config);
  expect((await inHook(model)).hook).toMatchObject({
    unsetOptions: ['unset'],
    endpoints: ['db', 'admin', 'juju-info'],
    logLevel: 'WARNING',
    environment: { JUJU_CHARM_HTTP_PROXY: 'http://proxy:3128', JUJU_CHARM_HTTPS_PROXY: '' },
  });
  expect((await inHook(model, 'app/1', 1)).hook.logLevel).toBe('TRACE');
});

test.each([
  ['logging-config', 'unit=LOUD', 'unknown level "LOUD"'],
  ['update-status-hook-interval', '0s', 'at least 1s'],
  ['update-status-hook-interval', '5', 'is not a duration'],
  ['juju-no-proxy', 'a\0b', 'control characters'],
])('the model setting %s refuses %j', async (name, value, message) => {
  await expect(plane.addModel({ [name]: value })).rejects.toThrow(message);
});

test('ports show in status, and one that a neighbour took meanwhile fails the hook', async () => {
  const model = await deployed(plane);
  await model.deploy('other', SERVER, { to: ['0'] });
  await model.runHooks();
  const ports = [{ protocol: 'tcp', from: 80, to: 81, endpoints: [] }];
  const [first, second] = [await inHook(model), await inHook(model, 'other/0')];
  await first.finish(succeeded({ ports }));
  expect((await unitStatus(model, 'app/0'))['open-ports']).toEqual(['80-81/tcp']);
  expect(await second.ask('neighbourPorts')).toEqual({ units: { 'app/0': ports } });
  expect((await second.finish(succeeded({ ports }))).rejected).toContain('conflicts with 80-81/tcp');
  await (await inHook(model)).finish(succeeded({ ports: [] }));
  expect(await unitStatus(model, 'app/0')).not.toHaveProperty('open-ports');
});

test('state and leader settings last from hook to hook, and go with their owners', async () => {
  const model = await deployed(plane, { units: 2 });
  const first = await inHook(model);
  await first.ask('setLeaderSettings', { changes: { a: '1', b: '2' } });
  await first.finish(succeeded({ state: { mine: 'x' } }));
  expect(await model.runHooks()).toEqual({ 'app/1': 'leader-settings-changed config-changed' });

  const second = await inHook(model);
  expect(await second.ask('readCharmState')).toEqual({ state: { mine: 'x' } });
  await second.ask('setLeaderSettings', { changes: { a: '1', absent: '' } });
  const follower = await inHook(model, 'app/1', 1);
  expect(follower.hook.name).toBe('config-changed');
  expect(await follower.ask('readCharmState')).toEqual({ state: {} });
  await expect(follower.ask('setLeaderSettings', { changes: { a: '' } })).rejects.toThrow('not the leader');
  const big = { big: 'x'.repeat(LIMITS.leaderSettingsBytes) };
  await expect(second.ask('setLeaderSettings', { changes: big })).rejects.toThrow('at most 350 KiB');
  await second.ask('setLeaderSettings', { changes: { a: '' } });
  expect(await follower.ask('readLeaderSettings')).toEqual({ settings: { b: '2' } });
  await Promise.all([second.finish(), follower.finish()]);
  expect((await model.runHooks())['app/1']).toBe('leader-settings-changed');

  await model.remove('application', 'app', { force: true, noWait: true });
  await plane.settle();
  expect(await strayRecords(plane.engines.directory)).toEqual([]);
});

test('the goal state has planned and dying units, and relation-model-get names the other model', async () => {
  const model = await deployed(plane, { units: 2 });
  await model.call('addOffer', { application: 'app', endpoints: ['db'] });
  const near = await plane.addModel();
  const client = charm({ requires: { db: 'sql' }, peers: { ring: 'ring' }, options });
  await near.deploy('web', client);
  await consume({
    from: plane,
    offer: `${model.name}.app`,
    into: plane,
    model: near,
    integrate: ['web', 'db'],
  });
  await near.runHooks();
  await model.deploy('web', client);
  await model.call('integrate', { endpoints: ['app', 'web'] });
  await model.runHooks();
  await near.runHooks();
  const [offering, consuming] = [await inHook(model), await inHook(near, 'web/0')];
  await offering.ask('setStatus', { application: false, status: 'active', message: '' });
  await model.remove('unit', 'app/1');
  await model.call('addUnits', { application: 'web', count: 1 });

  const is = (status) => ({ status, since: expect.any(String) });
  expect(await offering.ask('goalState')).toEqual({
    units: { 'app/0': is('active'), 'app/1': is('dying') },
    relations: { db: { web: is('joined'), 'web/0': is('unknown'), 'web/1': is('waiting') } },
  });
  expect((await consuming.ask('goalState')).relations).toEqual({
    db: { [`admin/${model.name}.app`]: is('joined') },
  });

  const modelsOf = ({ hook, ask }) =>
    Promise.all(hook.relations.map(async ({ id }) => (await ask('relationModel', { relationId: id })).uuid));
  expect(await modelsOf(offering)).toEqual([near.uuid, model.uuid]);
  expect(await modelsOf(consuming)).toEqual([near.uuid, model.uuid]);
  await expect(offering.ask('relationModel', { relationId: 99 })).rejects.toThrow('relation not found');
  for (const { hook } of [offering, consuming])
    expect(hook.relations.map(({ modelUuid }) => modelUuid)).toEqual([near.uuid, model.uuid]);
});

test('every tool keeps its snapshot of a relation that is forced away in mid-hook', async () => {
  const model = await deployed(plane);
  await model.deploy('web', charm({ requires: { db: 'sql' } }));
  const { id } = await model.call('integrate', { endpoints: ['app', 'web'] });
  await model.runHooks();
  await changeConfig(model);
  const { tool, json, context, succeed } = await beginWithTools(model, 'app/0');
  await model.remove('relation', id, { force: true, noWait: true });
  await plane.settle();
  await expect(context.ask('readRelationData', { relationId: id, owner: 'web' })).rejects.toThrow(
    'not found',
  );

  expect(await json(`relation-model-get -r ${id}`)).toEqual({ uuid: model.uuid });
  expect([await tool('relation-ids db'), await tool(`relation-list -r ${id}`)]).toEqual([
    `db:${id}`,
    'web/0',
  ]);
  const uri = await tool('secret-add key=value');
  // A snapshot of many relations has no room for all of their data.
  delete context.hook.relations[0].bags.app;
  for (const command of [
    `relation-get -r ${id} - web/0`,
    `relation-get -r ${id} --app - web`,
    `relation-set -r ${id} a=b`,
    `relation-set -r ${id} --app a=b`,
    `network-get -r ${id} db`,
    `secret-grant -r ${id} ${uri}`,
    `secret-info-get ${uri}`,
    'goal-state',
  ])
    expect(await tool(command), command).not.toMatch(/^ERROR/);
  expect((await succeed()).rejected).toBeUndefined();
});

test('relation data is listed for users who may write, and not for those who may only read', async () => {
  const model = await plane.addModel();
  await model.deploy('app', charm({ peers: { ring: 'ring' } }));
  await model.runHooks();
  const user = plane.clientFor(await plane.addUser('reader'));
  const list = () => user.call('listRelationData', { model: model.name, relation: 0 });
  await model.call('grant', { user: 'reader', access: 'read' });
  await expect(list()).rejects.toMatchObject({ code: 'forbidden' });
  await model.call('grant', { user: 'reader', access: 'write' });
  expect((await list()).items).toContainEqual({
    owner: 'app/0',
    member: true,
    data: expect.objectContaining({ 'ingress-address': '192.0.2.1' }),
  });
});

test('the subnets of --via reach the offering side and network-get, and are refused within a model', async () => {
  const via = ['198.51.100.0/24', '203.0.113.7/32'];
  const [model, near] = await Promise.all([deployed(plane), plane.addModel()]);
  await model.call('addOffer', { application: 'app', endpoints: ['db'] });
  await near.deploy('web', charm({ requires: { db: 'sql' }, options }));
  await near.deploy('own', SERVER, { units: 0 });
  await expect(near.call('integrate', { endpoints: ['web', 'own'], via })).rejects.toThrow(
    'only for a relation to an offer',
  );
  await consume({
    from: plane,
    offer: `${model.name}.app`,
    into: plane,
    model: near,
    integrate: ['web', 'db'],
    via,
  });
  await near.runHooks();
  await model.runHooks();

  const [{ bags, members }] = (await inHook(model)).hook.relations;
  expect(bags[members[0]]['egress-subnets']).toBe(via.join(','));
  await near.call('setConfig', { application: 'web', set: { n: 1 } });
  const { json } = await beginWithTools(near, 'web/0');
  expect(await json('network-get db -r 0 --egress-subnets')).toEqual(via);
  expect(await json('network-get db --egress-subnets')).toEqual(['192.0.2.1/32']);
});

test('a hook that was queued again before a reboot runs again, once, with no failure', async () => {
  const model = await deployed(plane);
  await (await inHook(model)).ask('requeueHook');
  expect((await model.agent(0).begin('app/0')).hook.name).toBe('config-changed');
  expect((await unitStatus(model, 'app/0'))['workload-status'].current).toBe('unknown');
  await model.agent(0).begin('app/0');
  expect((await unitStatus(model, 'app/0'))['workload-status'].current).toBe('error');
});
