import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hashToken, newToken } from '../../../../shared/contract/api/token.ts';
import { LIMITS } from '../../../../shared/contract/limits.ts';
import { MINUTE } from '../../../../shared/contract/text/duration.ts';
import { consume } from '../../../support/consuming.ts';
import { charm, startControlPlane } from '../../../support/control-plane.ts';
import { FAILS } from '../../../support/played-agent.ts';
import { strayRecords } from '../../../support/stray-records.ts';
import { beginWithTools } from '../../../support/tool-calls.ts';

let plane;
beforeAll(async () => {
  plane = await startControlPlane();
});
afterAll(() => plane.stop());

const options = { n: { type: 'int', default: 0 }, unset: { type: 'string' } };
const SERVER = { ...charm({ provides: { db: 'sql' }, options }), extraBindings: ['admin'] };
const succeeded = (writes) => ({ outcome: 'succeeded', writes: { bags: [], ...writes } });
const unitStatus = async (model, name) => (await model.status()).applications.app.units[name];
let changes = 0;

async function deployed(deployment = {}, config = {}) {
  const model = await plane.addModel(config);
  await model.deploy('app', SERVER, deployment);
  await model.runHooks();
  return model;
}

/** Begins a config-changed hook. `ask` calls a route as one of its tools would. */
async function inHook(model, unit = 'app/0', machine = 0) {
  await model.call('setConfig', { application: unit.split('/')[0], set: { n: ++changes } });
  const agent = model.agent(machine);
  const begun = await agent.begin(unit);
  return { ...begun, ask: (route, input) => agent.client.call(route, { unit, run: begun.run, ...input }) };
}

test("a snapshot has the unset options, extra bindings and the model's settings", async () => {
  const config = { 'juju-http-proxy': 'http://proxy:3128', 'logging-config': 'warn; unit.app/1=trace' };
  const model = await deployed({ units: 2 }, config);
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
  const model = await deployed();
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
  const model = await deployed({ units: 2 });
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
  const model = await deployed({ units: 2 });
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
  const model = await deployed();
  await model.deploy('web', charm({ requires: { db: 'sql' } }));
  const { id } = await model.call('integrate', { endpoints: ['app', 'web'] });
  await model.runHooks();
  await model.call('setConfig', { application: 'app', set: { n: ++changes } });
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
  const [model, near] = await Promise.all([deployed(), plane.addModel()]);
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
  const model = await deployed();
  await (await inHook(model)).ask('requeueHook');
  expect((await model.agent(0).begin('app/0')).hook.name).toBe('config-changed');
  expect((await unitStatus(model, 'app/0'))['workload-status'].current).toBe('unknown');
  await model.agent(0).begin('app/0');
  expect((await unitStatus(model, 'app/0'))['workload-status'].current).toBe('error');
});

describe('trust', () => {
  const attributes = { 'access-key': 'id', 'secret-key': 'key' };
  beforeAll(async () => {
    plane.context.clouds.ec2 = () => plane.cloud;
    plane.context.builtInClouds.push({ name: 'own', type: 'ec2', region: 'here-1', hasControllerRole: true });
    await plane.client.call('addCredential', {
      cloud: 'own',
      name: 'ci',
      authType: 'access-key',
      attributes,
    });
  });

  /** An EC2 machine starts with a token that is only good for getting another. */
  async function enrol(model) {
    const agent = plane.cloud.agentOf(model.uuid, '0');
    const token = newToken();
    await plane.clientFor(agent.token).call('enrol', { tokenHash: hashToken(token) });
    agent.token = token;
  }

  test('a machine is not refused its enrolment because a copy of its request commits meanwhile', async ({
    onTestFinished,
  }) => {
    const model = await plane.addModel({}, 'twins', { cloud: 'own', credential: 'ci' });
    await model.deploy('app', SERVER);
    const token = newToken();
    const client = plane.clientFor(plane.cloud.agentOf(model.uuid, '0').token);
    const send = () => client.call('enrol', { tokenHash: hashToken(token) });
    const { store } = plane.context;
    const get = store.get.bind(store);
    const twins = [];
    onTestFinished(() => void delete store.get);
    store.get = async (keys) => {
      if (keys.some(({ sk }) => sk === hashToken(token))) {
        delete store.get;
        twins.push(await send());
      }
      return get(keys);
    };
    expect([await send(), ...twins]).toEqual([{}, {}]);
    expect((await plane.clientFor(token).call('poll', {})).state).toBe('active');
  });

  test('is granted only by a controller admin, and lets credential-get read the credential until it is removed', async () => {
    const model = await plane.addModel({}, 'trusting', { cloud: 'own', credential: 'ci' });
    await model.deploy('app', SERVER);
    await enrol(model);
    await model.runHooks();
    const user = plane.clientFor(await plane.addUser('dev'));
    await model.call('grant', { user: 'dev', access: 'admin' });
    const trust = (client, trust) =>
      client.call('setTrust', { model: model.name, application: 'app', trust });
    await expect(trust(user, true)).rejects.toThrow('only controller admins');
    const another = {
      model: model.name,
      name: 'b',
      upload: await plane.upload(model.name),
      charm: SERVER,
      trust: true,
    };
    await expect(user.call('deploy', another)).rejects.toThrow('only controller admins');

    expect(await trust(plane.client, true)).toEqual({ changed: true, credential: 'ci' });
    expect((await trust(plane.client, true)).changed).toBe(false);
    expect((await model.call('getConfig', { application: 'app' }))['application-config'].trust.value).toBe(
      true,
    );
    const { hook, json, tool } = await beginWithTools(model, 'app/0');
    expect(hook.name).toBe('config-changed');
    expect(await json('credential-get')).toEqual({
      type: 'ec2',
      name: 'own',
      region: 'here-1',
      credential: { 'auth-type': 'access-key', attrs: attributes },
    });
    await trust(user, false);
    expect(await tool('credential-get')).toMatch(/^ERROR .*permission denied/);
  });

  test('describes a cloud as it was last updated, which it cannot be while a model needs it', async () => {
    const lab = { type: 'ec2', endpoint: 'http://127.0.0.1:1', region: 'here-1' };
    const update = (changes) => plane.client.call('updateCloud', { cloud: 'lab', ...lab, ...changes });
    await plane.client.call('addCloud', { name: 'lab', ...lab });
    await plane.client.call('addCredential', {
      cloud: 'lab',
      name: 'ci',
      authType: 'access-key',
      attributes,
    });
    await expect(update({ cloud: 'own' })).rejects.toThrow('built in');
    await expect(update({ type: 'kubernetes' })).rejects.toThrow('is of type ec2');
    await expect(update({ endpoint: 'http://lab.example' })).rejects.toThrow('not HTTPS');
    await update({ endpoint: 'http://127.0.0.1:2' });

    const model = await plane.addModel({}, 'in-lab', { cloud: 'lab', credential: 'ci' });
    await expect(update({})).rejects.toThrow('needed by model "in-lab"');
    await model.deploy('app', SERVER, { trust: true });
    await enrol(model);
    const { json } = await beginWithTools(model, 'app/0');
    expect((await json('credential-get')).endpoint).toBe('http://127.0.0.1:2');
  });

  test("gives no credential where the model acts with the controller's own role", async () => {
    const model = await plane.addModel({}, 'with-role', { cloud: 'own' });
    await model.deploy('app', SERVER, { trust: true });
    await enrol(model);
    const { json } = await beginWithTools(model, 'app/0');
    expect(await json('credential-get')).toEqual({ type: 'ec2', name: 'own', region: 'here-1' });
  });
});

describe('update-status', () => {
  const EVERY_5M = { 'update-status-hook-interval': '5m' };

  test('runs once an interval when nothing else is due, and not for a dying unit', async () => {
    const model = await deployed({}, EVERY_5M);
    await plane.skip(4 * MINUTE);
    await (await inHook(model)).finish();
    const { hook, askAgainInMs } = await model.agent(0).begin('app/0');
    expect([hook, askAgainInMs > 0, askAgainInMs <= MINUTE]).toEqual([undefined, true, true]);
    await plane.skip(20 * MINUTE);
    await model.call('setConfig', { application: 'app', set: { n: ++changes } });
    expect(await model.runHooks()).toEqual({ 'app/0': 'config-changed update-status' });
    await plane.skip(5 * MINUTE);
    await model.remove('unit', 'app/0');
    expect(await model.runHooks()).toEqual({ 'app/0': 'stop remove' });
  });

  test('writes one item to begin and one to end, wakes nobody and leaves no history', async () => {
    const model = await deployed({}, EVERY_5M);
    await model.deploy('log', charm({ container: { host: 'juju-info' } }));
    await model.call('integrate', { endpoints: ['app', 'log'] });
    await model.runHooks();
    const agent = model.agent(0);
    await agent.poll();
    await plane.skip(5 * MINUTE);
    const before = await agent.poll();
    const shown = await unitStatus(model, 'app/0');
    const history = await model.call('statusLog', { unit: 'app/0' });

    const start = plane.engines.calls.length;
    const run = await agent.begin('app/0');
    expect([run.hook.name, run.askAgainInMs]).toEqual(['update-status', 5 * MINUTE]);
    const calls = plane.engines.calls.slice(start);
    expect((await agent.poll()).units[0]).toEqual({ ...before.units[0], run: run.run });
    expect(await unitStatus(model, 'app/0')).toEqual(shown);
    const end = plane.engines.calls.length;
    await run.finish();
    const actions = [...calls, ...plane.engines.calls.slice(end)].map(({ action }) => action);
    expect(actions.filter((action) => !/GetItem|Query/.test(action))).toEqual([
      'dynamodb:PutItem',
      'dynamodb:PutItem',
    ]);

    expect(await agent.poll()).toEqual(before);
    expect(await unitStatus(model, 'app/0')).toEqual(shown);
    expect(await model.call('statusLog', { unit: 'app/0' })).toEqual(history);
  });

  test('shows when it hangs, fails like any hook, and wakes the agent when it is resolved', async () => {
    const model = await deployed({}, { ...EVERY_5M, 'automatically-retry-hooks': false });
    const agent = model.agent(0);
    const revision = async () => (await agent.poll()).units[0].revision;
    await plane.skip(5 * MINUTE);
    const quiet = await revision();
    const run = await agent.begin('app/0');
    await plane.skip(10_000);
    expect((await unitStatus(model, 'app/0'))['juju-status'].message).toBe('running update-status hook');
    await run.finish(FAILS);
    expect((await unitStatus(model, 'app/0'))['workload-status'].message).toBe(
      'hook failed: "update-status"',
    );
    const failed = await revision();
    await model.call('resolveUnit', { unit: 'app/0', retry: true });
    expect(await model.runHooks()).toEqual({ 'app/0': 'update-status' });
    expect(new Set([quiet, failed, await revision()]).size).toBe(3);
    expect((await unitStatus(model, 'app/0'))['workload-status'].current).toBe('unknown');
  });
});
