import { expect, test } from 'vitest';
import { claimMountPoint } from '../../../../shared/features/storage/mount-point.ts';
import { Change } from '../../../../shared/kernel/change.ts';
import { readOne } from '../../../../shared/kernel/store/reading.ts';
import { ConflictError } from '../../../../shared/kernel/store/store.ts';
import { machines } from '../../../../shared/records/entities/machine.ts';
import { models } from '../../../../shared/records/entities/model.ts';
import { saveUnit, units } from '../../../../shared/records/entities/unit.ts';
import { keeping, withDisks } from './with-disks.ts';

const world = withDisks();

/** Gives each store's mount point and message. `undefined` is a store with no location, and a list has one of several. */
async function place(model, to, locations) {
  const stores = locations.map((location, index) => ({
    name: `s${index}`,
    ...(Array.isArray(location) ? { location: location[0] } : { location, maximumCount: 1 }),
  }));
  await model.deploy('app', keeping(...stores), { to });
  const storage = await model.storage();
  return stores.map(({ name }, index) => {
    const { attachments, status } = storage[`${name}/${index}`];
    return [attachments.units['app/0'].location, status.message?.replace(/^.*since /, '')].join(' ').trim();
  });
}

test('storage is where Juju mounts it, unless that would harm the machine or other storage', async () => {
  const cases = [
    [undefined, '/var/lib/juju/storage/s0/0'],
    ['/srv/data/', '/srv/data'],
    [['/srv/database'], '/srv/database/s2/2'],
    ['/srv/my data', '/srv/my data'],
    ['/srv/data/logs', '/var/lib/juju/storage/s4/4 "/srv/data/logs" overlaps storage s1/1'],
    ['/srv', '/var/lib/juju/storage/s5/5 "/srv" overlaps storage s1/1'],
    ['data', '/var/lib/juju/storage/s6/6 "data" is not a usable path'],
    ['/a\nb', '/var/lib/juju/storage/s7/7 "/a\\nb" is not a usable path'],
    ['/', '/var/lib/juju/storage/s8/8 "/" belongs to the system'],
    ['/srv/../etc', '/var/lib/juju/storage/s9/9 "/etc" belongs to the system'],
    ['/var/lib', '/var/lib/juju/storage/s10/10 "/var/lib" belongs to the system'],
    ['/var/lib/wisp/x', '/var/lib/juju/storage/s11/11 "/var/lib/wisp/x" belongs to the system'],
    ['/etc/app', '/etc/app'],
  ];
  const placed = await place(
    await world.addModel(),
    [],
    cases.map(([location]) => location),
  );
  expect(placed).toEqual(cases.map(([, expected]) => expected));
});

test('a machine of an earlier release gets its disks where and as that release gave them', async () => {
  const model = await world.addModel();
  expect(
    await place(model, [await model.addEarlierMachine()], [undefined, '/srv/data', ['/srv/many'], '/a b']),
  ).toEqual([
    '/var/lib/wisp/storage/s0-0',
    '/srv/data',
    '/srv/many/s2-2',
    '/var/lib/wisp/storage/s3-3 "/a b" is not a usable path',
  ]);
  expect((await model.snapshots())['app/0 install'].storage[1]).toEqual({
    id: 's1/1',
    kind: 'filesystem',
    location: '/srv/data',
    disk: { devices: [expect.stringMatching(/^\/dev\//)], unused: false },
  });
});

test('of two stores that ask for one location on a machine at once, only one gets it', async () => {
  const { context } = world.plane;
  const { uuid, deploy } = await world.addModel();
  const wanting = keeping({ name: 'data', minimumCount: 0, maximumCount: 1, location: '/srv/data' });
  await deploy('one', wanting);
  await deploy('two', wanting, { to: ['0'] });
  const model = await readOne(context.store, models.key(uuid));
  const claim = async (change, name, id) => {
    const [machine, unit] = [
      await change.get(machines.key(uuid, '0')),
      await change.get(units.key(uuid, name)),
    ];
    const { mountPoint } = await claimMountPoint(change, model, machine, unit, wanting.storage[0], id);
    saveUnit(change, uuid, { ...unit, storage: { [id]: { attached: false, mountPoint } } });
    return mountPoint;
  };

  const [first, second] = [new Change(context), new Change(context)];
  expect([await claim(first, 'one/0', 'data/0'), await claim(second, 'two/0', 'data/1')]).toEqual([
    '/srv/data',
    '/srv/data',
  ]);
  await first.commit();
  await expect(second.commit()).rejects.toThrow(ConflictError);
  expect(await claim(new Change(context), 'two/0', 'data/1')).toBe('/var/lib/juju/storage/data/1');
});
