// What the controller decides for a model on Kubernetes. The cluster's side is in test/real.

import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { treeLines } from '../../../../cli/views/blockers.ts';
import { describeLeftover, destructionProgress, effectLines } from '../../../../cli/views/removal.ts';
import { describeEntity } from '../../../../shared/contract/health/removal-text.ts';
import { reconcileScale } from '../../../../shared/features/applications/pod-units.ts';
import { readRange } from '../../../../shared/kernel/store/reading.ts';
import { units } from '../../../../shared/records/entities/unit.ts';
import { type ControlPlane, charm, startControlPlane } from '../../../support/control-plane.ts';
import { MemoryStore } from '../../../support/memory-store.ts';

let plane: ControlPlane;

beforeAll(async () => {
  plane = await startControlPlane({ store: new MemoryStore() });
  // A pod's proof is then its resource's id.
  plane.context.clouds.kubernetes = () => Object.assign(plane.cloud, { identify: async (_, proof) => proof });
  const credential = { name: 'k8s', authType: 'oauth2', attributes: { Token: 'token' } };
  await plane.client.call('addCloud', {
    name: 'k8s',
    type: 'kubernetes',
    endpoint: 'https://127.0.0.1:9',
    credential,
  });
});
afterAll(async () => {
  await plane.stop();
  expect(plane.errors).toEqual([]);
});

const addModel = (config = {}) => plane.addModel(config, undefined, { cloud: 'k8s' });
const keeping = (...storage) => charm({ storage });
const refresh = async (model, description, more = {}) =>
  model.call('refresh', {
    application: 'app',
    charm: { upload: await plane.upload(model.name), description, origin: { source: 'local' } },
    ...more,
  });

test('what needs machines, other storage or a way in is refused, with what to do instead', async () => {
  const model = await addModel();
  const [data, logs] = [{ name: 'data', maximumCount: 1 }, { name: 'logs' }];
  await model.deploy('app', keeping(data, logs));
  const refusals = [
    [() => model.deploy('web', { ...charm(), containers: ['nginx'] }), 'needs Pebble containers (nginx)'],
    [() => model.deploy('sub', charm({ container: { host: 'juju-info' } })), 'there are no subordinates'],
    [() => model.deploy('placed', charm(), { to: ['0'] }), 'there are no machines'],
    [() => model.call('addMachines'), 'there are no machines'],
    [() => model.call('retryProvisioning', { machine: '0' }), 'there are no machines'],
    [() => model.call('runCommand', { command: 'true', machines: 'all' }), 'there are no machines'],
    [() => model.remove('unit', 'app/0'), 'units go from the highest down'],
    [() => model.call('expose', { application: 'app' }), 'no way in from outside the cluster'],
    [() => model.call('addStorage', { unit: 'app/0', storage: [{ name: 'logs' }] }), 'storage is fixed'],
    [
      () => refresh(model, keeping(data, logs), { storage: [{ name: 'logs', count: 2 }] }),
      'storage is fixed',
    ],
    [() => refresh(model, keeping(data, logs, { name: 'cache' })), 'changes storage "cache"'],
    [() => refresh(model, keeping(data, { ...logs, minimumCount: 2 })), 'changes storage "logs"'],
    [() => refresh(model, keeping({ ...data, minimumSizeMib: 2048 }, logs)), 'changes storage "data"'],
  ];
  for (const [attempt, cause] of refusals) await expect(attempt()).rejects.toThrow(cause);
  expect(Object.keys((await model.status()).applications)).toEqual(['app']);
});

test("later units have the first one's claims, whatever the model's class or the charm's order is by then", async () => {
  const model = await addModel({ 'workload-storage': 'fast' });
  await model.deploy('app', keeping({ name: 'data' }, { name: 'logs' }));
  await model.call('setModelConfig', { set: { 'workload-storage': 'slow' } });
  await refresh(
    model,
    keeping({ name: 'spare', minimumCount: 0 }, { name: 'logs', minimumSizeMib: 10 }, { name: 'data' }),
  );
  await model.call('scaleApplication', { application: 'app', scale: { to: 2 } });
  await plane.settle();
  const [first, second] = plane.cloud
    .heldFor(model.uuid)
    .flatMap(({ kind, payload }) => (kind === 'machine' ? [payload.claims] : []));
  expect(first).toMatchObject(Array(2).fill({ storageClass: 'fast', sizeMib: 1024 }));
  expect(second).toEqual(first);
});

test('a pod has no block storage, and none in memory', async () => {
  const model = await addModel();
  await expect(model.deploy('app', keeping({ name: 'disk', type: 'block' }), { units: 0 })).rejects.toThrow(
    'a unit on cloud "k8s" cannot have block storage',
  );
  await expect(
    model.deploy('app', keeping({ name: 'data' }), { storage: [{ name: 'data', pool: 'tmpfs' }] }),
  ).rejects.toThrow('pool "tmpfs" not found');
});

test('a unit that is refreshed while its container is replaced installs, and then upgrades', async () => {
  const model = await addModel();
  await model.deploy('app');
  await model.runHooks();
  const { id: proof } = plane.cloud.heldFor(model.uuid).find(({ kind }) => kind === 'machine');
  await plane.client.call('admitPod', { model: model.uuid, proof });
  await refresh(model, charm());
  expect(await model.runHooks()).toEqual({ 'app/0': 'install upgrade-charm config-changed start' });
});

test('scaling again forces the units that are stuck, and leaves their storage as was first chosen', async () => {
  const model = await addModel();
  await model.deploy('app', keeping({ name: 'data' }), { units: 2 });
  await model.runHooks();
  const scale = (to, flags = {}) =>
    model.call('scaleApplication', { application: 'app', scale: { to }, ...flags });
  await scale(1);
  await scale(0, { destroyStorage: true });
  expect(await scale(0, { force: true, noWait: true })).toMatchObject({ removal: expect.any(String) });
  await plane.settle();
  const { applications, storage } = await model.status();
  expect([applications.app.units, Object.keys(storage.storage)]).toEqual([undefined, ['data/1']]);
});

test('plans, blockers, progress, leftovers and events name a pod, and no machine', async () => {
  const model = await addModel();
  await model.deploy('app');
  await model.runHooks();
  onTestFinished(() => plane.cloud.heal());
  plane.cloud.stuck = true;
  const { plan } = await model.call('destroyModel', { dryRun: true });
  await model.call('destroyModel');
  await model.runHooks();
  const waiting = await model.untilDestruction(({ causes }) =>
    causes.blockers.some(({ reason }) => reason === 'cloud-deleting'),
  );
  const [tree] = (await model.call('why')).trees;
  await model.call('destroyModel', { force: true, timeoutMs: 0 });
  const { leftovers } = await model.untilDestruction(({ phase }) => phase === 'done');
  const events = (await plane.client.call('listEvents', { model: model.uuid })).items;

  const texts = [
    effectLines(plan),
    destructionProgress(waiting),
    treeLines(tree, 0),
    leftovers.map(describeLeftover),
    events.map(({ entity, message }) => `${describeEntity(entity)}: ${message}`),
  ].map((lines) => lines.join('\n').replaceAll('remove-machine', ''));
  for (const text of texts) expect(text).not.toContain('machine');
  for (const text of texts.toSpliced(1, 1)) expect(text).toContain('pod app-0');
  expect(texts[1]).toContain('left: 1 pod');
});

test('a pod that runs before its claim is on record waits for that, so that its volume is known by name', async () => {
  const model = await addModel();
  let proceed;
  const held = new Promise((resolve) => {
    proceed = resolve;
  });
  plane.cloud.beforeCreate = ({ kind }) => kind === 'volume' && held;
  onTestFinished(() => plane.cloud.heal());
  const made = (kind) => plane.cloud.heldFor(model.uuid).find((each) => each.kind === kind);
  const deployed = model.deploy('app', keeping({ name: 'data' }));
  await expect.poll(() => made('machine')).toBeDefined();
  const admit = () => plane.client.call('admitPod', { model: model.uuid, proof: made('machine').id });
  await expect(admit()).rejects.toMatchObject({ code: 'busy' });

  proceed();
  await deployed;
  await expect.poll(async () => (await model.status()).storage.storage['data/0'].location).toBeDefined();
  made('volume').details = { location: 'PersistentVolume bound' };
  await admit();
  expect((await model.status()).storage.storage['data/0'].location).toBe('PersistentVolume bound');
});

test('a scale-down that races with the making of units leaves none above the scale', async () => {
  const model = await addModel();
  await model.deploy('app');
  const scaleTo = (to) => model.call('scaleApplication', { application: 'app', scale: { to } });
  plane.faults.dropEvents = true;
  onTestFinished(() => {
    plane.faults.dropEvents = false;
  });
  await scaleTo(3);

  // The worker makes the units after the scale-down has read the model, and before it commits.
  const { store } = plane.context;
  const write = vi.spyOn(store, 'write').mockImplementationOnce(async (writes) => {
    write.mockRestore();
    await reconcileScale(plane.context, { model: model.uuid, id: 'app' });
    return store.write(writes);
  });
  await scaleTo(1);

  const all = await readRange(store, units.range(model.uuid));
  expect(all.map(({ name, removal }) => `${name} ${removal ? 'dying' : 'alive'}`)).toEqual([
    'app/0 alive',
    'app/1 dying',
    'app/2 dying',
  ]);
});
