import { expect, test } from 'vitest';
import { directStorage } from '../../../../shared/features/storage/directives.ts';
import { removePool } from '../../../../shared/features/storage/pools.ts';
import { Change } from '../../../../shared/kernel/change.ts';
import { readOne, readRange } from '../../../../shared/kernel/store/reading.ts';
import { ConflictError } from '../../../../shared/kernel/store/store.ts';
import { models } from '../../../../shared/records/entities/model.ts';
import { storagePools } from '../../../../shared/records/entities/storage-pool.ts';
import { keeping, withDisks } from './with-disks.ts';

const world = withDisks();
const FAST = { pool: 'fast', provider: 'ebs', attrs: { 'volume-type': 'io2', iops: '30' } };
const data = (more = {}) => ({ storage: [{ name: 'data', ...more }] });
const KEEPER = keeping({ name: 'data' });

test('a model has the built-in pools and its own, which go with it', async () => {
  const [model, other] = [await world.addModel(), await world.addModel({}, 'scripted')];
  await model.call('createStoragePool', FAST);
  expect((await model.call('listStoragePools')).pools).toEqual({
    ebs: { provider: 'ebs' },
    'ebs-ssd': { provider: 'ebs', attrs: { 'volume-type': 'ssd' } },
    fast: { provider: 'ebs', attrs: FAST.attrs },
    loop: { provider: 'loop' },
    rootfs: { provider: 'rootfs' },
    tmpfs: { provider: 'tmpfs' },
  });
  expect(Object.keys((await other.call('listStoragePools')).pools)).toEqual([
    'directory',
    'loop',
    'rootfs',
    'tmpfs',
  ]);

  await model.call('destroyModel');
  await model.untilDestruction(({ phase }) => phase === 'done');
  expect(await readRange(world.plane.context.store, storagePools.range(model.uuid))).toEqual([]);
});

test('a pool that its provider could not use is refused, and changes nothing', async () => {
  const model = await world.addModel();
  await model.call('createStoragePool', FAST);
  const before = await model.call('listStoragePools');
  const create = (attrs, more = {}) => ['createStoragePool', { pool: 'new', attrs, ...more }];
  for (const [[route, input], cause] of [
    [create({}, { provider: 'cinder' }), 'cloud "disks" has no storage provider "cinder"'],
    [create({}, { pool: 'fast' }), 'already has a pool "fast"'],
    [create({}, { pool: 'ebs-ssd' }), 'already has a pool "ebs-ssd"'],
    [create({ size: '1G' }, { provider: 'tmpfs' }), 'the provider has no attribute "size"'],
    [create({ volume_type: 'gp3' }), 'the provider has no attribute "volume_type"'],
    [create({ 'volume-type': 'fast' }), 'attribute "volume-type" must be one of gp3, '],
    [create({ 'volume-type': 'provisioned-iops' }), 'volume type io1 needs the attribute "iops"'],
    [create({ 'volume-type': 'ssd', iops: '3' }), 'volume type gp2 takes no attribute "iops"'],
    [create({ iops: '50' }), 'attribute "iops" must be at most 30, for each GiB, or at least 100, in all'],
    [create({ encrypted: 'maybe' }), 'attribute "encrypted" must be true or false'],
    [
      create({ encrypted: 'false', 'kms-key-id': 'alias/a' }),
      'not encrypted takes no attribute "kms-key-id"',
    ],
    [
      ['updateStoragePool', { pool: 'fast', attrs: { throughput: 'much' } }],
      'attribute "throughput" must be',
    ],
    [['updateStoragePool', { pool: 'ebs-ssd' }], 'pool "ebs-ssd" is built in'],
    [['removeStoragePool', { pool: 'loop' }], 'pool "loop" is built in'],
    [['removeStoragePool', { pool: 'slow' }], 'pool "slow" not found'],
  ])
    await expect(model.call(route, input)).rejects.toThrow(cause);
  expect(await model.call('listStoragePools')).toEqual(before);
});

test('a volume keeps the attributes that its pool had when it was asked for', async () => {
  const model = await world.addModel();
  await model.call('createStoragePool', FAST);
  await model.deploy('db', KEEPER, data({ pool: 'fast' }));
  await model.call('updateStoragePool', { pool: 'fast', attrs: { throughput: '250M' } });
  await model.call('addUnits', { application: 'db' });
  await model.runHooks();
  expect(model.volumes().map(({ attributes }) => attributes)).toEqual([FAST.attrs, { throughput: '250M' }]);

  await expect(model.call('removeStoragePool', { pool: 'fast' })).rejects.toThrow(
    'new units of db get storage from',
  );
  expect(await model.call('refresh', { application: 'db', ...data({ pool: 'ebs' }) })).toMatchObject({
    changed: ['storage'],
  });
  await model.call('removeStoragePool', { pool: 'fast' });
  expect((await model.storage())['data/0']).toMatchObject({ pool: 'fast', status: { current: 'attached' } });
});

test('a pool is not removed while a deploy starts to use it', async () => {
  const { uuid, call } = await world.addModel();
  await call('createStoragePool', FAST);
  const { context } = world.plane;
  const model = await readOne(context.store, models.key(uuid));
  const [deploying, removing] = [new Change(context), new Change(context)];
  await directStorage(deploying, model, KEEPER.storage, data({ pool: 'fast' }).storage);
  await removePool(removing, model, 'fast');
  await deploying.commit();
  await expect(removing.commit()).rejects.toThrow(ConflictError);
});

test("storage that names no pool gets the model's default at its deploy, or else the cloud's own", async () => {
  const model = await world.addModel();
  const both = keeping({ name: 'data' }, { name: 'disk', type: 'block' }, { name: 'spare', minimumCount: 0 });
  await model.deploy('early', both);
  const set = { 'storage-default-filesystem-source': 'tmpfs', 'storage-default-block-source': 'fast' };
  await model.call('setModelConfig', { set });
  await expect(model.deploy('late', both)).rejects.toThrow(
    'pool "fast", which the setting storage-default-block-source names, not found',
  );
  await model.call('createStoragePool', FAST);
  await expect(model.call('removeStoragePool', { pool: 'fast' })).rejects.toThrow(
    "the model's default for block",
  );
  await model.deploy('late', both);
  await model.refresh('early', both);
  await model.call('addUnits', { application: 'early' });
  await model.call('addStorage', {
    unit: 'early/0',
    storage: [{ name: 'spare' }, { name: 'spare', pool: 'rootfs' }],
  });
  expect(
    Object.entries(await model.storage())
      .map(([id, { pool }]) => `${id} ${pool}`)
      .sort(),
  ).toEqual([
    'data/0 ebs',
    'data/2 tmpfs',
    'data/4 ebs',
    'disk/1 ebs',
    'disk/3 fast',
    'disk/5 ebs',
    'spare/6 tmpfs',
    'spare/7 rootfs',
  ]);
  await expect(
    model.call('setModelConfig', { set: { 'storage-default-block-source': 'a,b' } }),
  ).rejects.toThrow('not a valid pool name');
});

test('where no agent mounts, rootfs is a volume of the cloud, and what needs a mount is refused', async () => {
  const model = await world.addModel({}, 'scripted');
  await expect(model.deploy('db', KEEPER, data({ pool: 'tmpfs' }))).rejects.toThrow(
    'storage "data": a unit on cloud "scripted" cannot have tmpfs storage, since its agent cannot mount',
  );
  await expect(model.deploy('db', KEEPER, data({ pool: 'ebs' }))).rejects.toThrow('pool "ebs" not found');
  await model.deploy('db', KEEPER, data({ pool: 'rootfs' }));
  const { location, ...storage } = (await model.storage())['data/0'];
  expect(storage).toMatchObject({ pool: 'directory', persistent: true });
  expect((await model.snapshots())['db/0 install'].storage).toEqual([
    { id: 'data/0', kind: 'filesystem', location },
  ]);
  await expect(
    model.refresh('db', keeping({ name: 'data' }, { name: 'disk', type: 'block' })),
  ).rejects.toThrow('storage "disk": machine 0 cannot have loop storage');
});
