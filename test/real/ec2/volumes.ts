import { expect, test } from 'vitest';
import { charm } from '../../support/control-plane.ts';
import { NOTHING, SMALL, tagKeys, type World } from './world.ts';

export function describeVolumes(world: World): void {
  const keeper = (declared = {}) => charm({ storage: [{ name: 'data', ...declared }] });
  const storageOf = async (model, id) => (await model.status()).storage.storage[id];
  const untilStorage = (model, id, current) =>
    world.until(async () => {
      await model.runHooks();
      const storage = await storageOf(model, id);
      expect(storage.status.current, storage.status.message).toBe(current);
      return storage;
    });

  test('outlive their machine, take the next one to their zone, and are destroyed or released as told', async () => {
    const model = await world.addModel();
    await model.deploy('db', keeper(), { ...SMALL, storage: [{ name: 'data', count: 2, sizeMib: 1500 }] });
    const { location: kept } = await untilStorage(model, 'data/0', 'attached');
    const { location: doomed } = await untilStorage(model, 'data/1', 'attached');
    const first = await model.instance('0');
    const zone = first.Placement.AvailabilityZone;
    expect(await world.volume(kept)).toMatchObject({
      Size: 2,
      Encrypted: true,
      AvailabilityZone: zone,
      Attachments: [{ InstanceId: first.InstanceId }],
    });
    expect(first.BlockDeviceMappings.map(({ Ebs }) => Ebs)).toContainEqual(
      expect.objectContaining({ VolumeId: kept, DeleteOnTermination: false }),
    );

    await model.remove('unit', 'db/0');
    await untilStorage(model, 'data/1', 'detached');
    await model.remove('storage', 'data/1', {}, { choice: 'destroy' });
    await world.until(async () => {
      expect(await world.volume(doomed)).toBeUndefined();
      expect((await world.instance(first.InstanceId)).State.Name).toBe('terminated');
    });

    await model.deploy('heir', keeper(), { ...SMALL, attachStorage: ['data/0'] });
    await untilStorage(model, 'data/0', 'attached');
    const second = await model.instance('1');
    expect(second.Placement.AvailabilityZone).toBe(zone);
    expect((await world.volume(kept)).Attachments).toMatchObject([{ InstanceId: second.InstanceId }]);

    await model.destroy({ storage: 'release' });
    const released = await world.volume(kept);
    expect([released.State, tagKeys(released)]).toEqual(['available', ['Name']]);
    expect(JSON.stringify(await model.events())).toContain(kept);
    expect(await model.tagged()).toEqual(NOTHING);
  });

  test("have their pool's attributes, and are block stores if the charm says so", async () => {
    const model = await world.addModel();
    const key = 'arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab';
    const pools = {
      rated: { 'volume-type': 'provisioned-iops', iops: '30', 'kms-key-id': key },
      quick: { iops: '6000', throughput: '250M', encrypted: 'false' },
    };
    for (const [pool, attrs] of Object.entries(pools)) await model.call('createStoragePool', { pool, attrs });
    const stores = ['rated', 'quick', 'ebs-ssd'];
    await model.deploy('osd', charm({ storage: stores.map((name) => ({ name, type: 'block' })) }), {
      ...SMALL,
      storage: stores.map((name) => ({ name, pool: name, sizeMib: 20_480 })),
    });
    const volumes = [];
    for (const [index, name] of stores.entries()) {
      const { kind, location } = await untilStorage(model, `${name}/${index}`, 'attached');
      volumes.push({ kind, ...(await world.volume(location)) });
    }
    const common = { kind: 'block', Size: 20, State: 'in-use' };
    expect(volumes).toMatchObject([
      { ...common, VolumeType: 'io1', Iops: 600, Encrypted: true, KmsKeyId: key },
      { ...common, VolumeType: 'gp3', Iops: 6000, Throughput: 250, Encrypted: false },
      { ...common, VolumeType: 'gp2', Encrypted: true },
    ]);
    await model.destroy({ storage: 'destroy' });
    expect(await model.tagged()).toEqual(NOTHING);
  });

  test("get the charm's location while it is free, and go with a model that destroys them", async () => {
    const model = await world.addModel();
    await model.deploy('one', keeper({ location: '/srv/data/', maximumCount: 1 }), SMALL);
    await model.deploy('same', keeper({ location: '/srv/data', maximumCount: 1 }), { to: ['0'] });
    await model.deploy('many', keeper({ location: '/srv/database' }), { to: ['0'] });
    const mountPoints = [];
    for (const id of ['data/0', 'data/1', 'data/2']) {
      mountPoints.push(
        Object.values((await untilStorage(model, id, 'attached')).attachments.units)[0].location,
      );
    }
    expect(mountPoints).toEqual(['/srv/data', '/var/lib/juju/storage/data/1', '/srv/database/data/2']);

    const { volumes } = await model.tagged();
    expect(volumes).toHaveLength(4);
    await model.destroy({ storage: 'destroy' });
    for (const { VolumeId } of volumes) expect(await world.volume(VolumeId)).toBeUndefined();
  });
}
