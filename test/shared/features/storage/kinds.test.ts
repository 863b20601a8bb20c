import { describe, expect, test } from 'vitest';
import { hashToken, newToken } from '../../../../shared/contract/api/token.ts';
import { charm } from '../../../support/control-plane.ts';
import { keeping, withDisks } from './with-disks.ts';

const world = withDisks();
const OPTIONAL = keeping({ name: 'data', minimumCount: 0 });
const BLOCK = keeping({ name: 'data', type: 'block', minimumCount: 0 });
const data = (more = {}) => ({ storage: [{ name: 'data', ...more }] });

describe('block storage', () => {
  test("is the cloud's disk, with no mount point, and passes only to another block store", async () => {
    const model = await world.addModel();
    await model.deploy('osd', BLOCK, data({ sizeMib: 10_240 }));
    const { storage } = (await model.snapshots())['osd/0 data-storage-attached'];
    const device = `/dev/${model.volumes()[0].id}`;
    expect(storage).toMatchObject([{ kind: 'block', location: device, disk: { devices: [device] } }]);
    expect((await model.storage())['data/0']).toMatchObject({ kind: 'block', pool: 'ebs', persistent: true });
    await expect(model.refresh('osd', OPTIONAL)).rejects.toThrow('changes "type" of storage "data"');

    await model.call('detachStorage', { storage: 'data/0' });
    expect((await model.snapshots())['osd/0 data-storage-detaching'].unmount).toBeUndefined();
    const attachStorage = ['data/0'];
    const mismatch = 'storage "data/0" is block storage, and the charm\'s "data" is filesystem storage';
    await expect(model.deploy('files', OPTIONAL, { attachStorage })).rejects.toThrow(mismatch);
    await model.refresh('osd', OPTIONAL);
    await expect(model.call('attachStorage', { unit: 'osd/0', storage: 'data/0' })).rejects.toThrow(mismatch);
    await model.deploy('heir', BLOCK, { attachStorage });
    expect((await model.snapshots())['heir/0 install'].storage).toMatchObject([{ kind: 'block' }]);
  });

  test('never reaches an agent of an earlier release, which would format it', async () => {
    const model = await world.addModel();
    const to = [await model.addEarlierMachine()];
    const refusal = 'machine 0 cannot have block storage, since its agent is of an earlier release';
    await expect(model.deploy('osd', BLOCK, { to, ...data() })).rejects.toThrow(refusal);
    await model.deploy('osd', BLOCK, { to });
    await expect(model.call('addStorage', { unit: 'osd/0', ...data() })).rejects.toThrow(refusal);
    await model.deploy('other', BLOCK, data());
    await model.call('detachStorage', { storage: 'data/0' });
    await model.runHooks();
    await expect(model.call('attachStorage', { unit: 'osd/0', storage: 'data/0' })).rejects.toThrow(refusal);
  });

  test("that a subordinate's machine cannot have is an error in status, and holds up no removal", async () => {
    const model = await world.addModel();
    await model.deploy('main', charm(), { to: [await model.addEarlierMachine()] });
    await model.deploy(
      'side',
      charm({ container: { host: 'juju-info' }, storage: [{ name: 'data', type: 'block' }] }),
    );
    await model.call('integrate', { endpoints: ['main', 'side'] });
    expect(await model.runHooks()).not.toHaveProperty('side/0');
    expect((await model.storage())['data/0'].status).toMatchObject({
      current: 'error',
      message: expect.stringContaining('machine 0 cannot have block storage'),
    });
    await model.remove('application', 'side');
    await model.runHooks();
    expect([Object.keys((await model.status()).applications), await model.storage()]).toEqual([['main'], {}]);
  });

  test("is a loop device on an enrolled host, which has none of the cloud's volumes", async () => {
    const model = await world.addModel();
    const host = { address: '192.0.2.9', login: 'box', directory: '/var/lib/wisp/machines/a' };
    await model.call('addHost', { ...host, tokenHash: hashToken(newToken()) });
    await expect(model.deploy('osd', BLOCK, { to: ['0'], ...data({ pool: 'ebs' }) })).rejects.toThrow(
      'machine 0, an enrolled host, cannot have ebs storage',
    );
    await expect(model.deploy('osd', BLOCK, data({ pool: 'rootfs' }))).rejects.toThrow(
      'pool "rootfs" has no block',
    );
    await model.deploy('osd', BLOCK, { to: ['0'], ...data() });
    expect((await model.storage())['data/0']).toMatchObject({
      pool: 'loop',
      'size-mib': 1024,
      attachments: { units: { 'osd/0': { location: '/dev/wisp/data-0' } } },
    });
  });
});

describe("storage on its unit's machine", () => {
  async function deployed(pool, count = 1) {
    const model = await world.addModel();
    await model.deploy('db', OPTIONAL, data({ pool, count, sizeMib: 64 }));
    return { model, hooks: await model.snapshots() };
  }

  test.each(['rootfs', 'tmpfs', 'loop'])('in %s has no volume, and goes with its unit', async (type) => {
    const { model, hooks } = await deployed(type);
    const location = '/var/lib/juju/storage/data/0';
    expect(
      [hooks['db/0 data-storage-attached'], hooks['db/0 install']].map(({ storage }) => storage),
    ).toEqual(
      [true, false].map((unused) => [
        { id: 'data/0', kind: 'filesystem', location, source: { type, sizeMib: 64, unused } },
      ]),
    );
    const { status, persistent } = (await model.storage())['data/0'];
    expect([model.volumes(), persistent, status.current, status.message]).toEqual([
      [],
      false,
      'attached',
      undefined,
    ]);

    const { plan } = await model.remove('unit', 'db/0');
    expect(plan.effects).toContainEqual({ action: 'destroy', entity: { kind: 'storage', id: 'data/0' } });
    expect((await model.snapshots())['db/0 remove'].unmount).toEqual([location]);
    expect([await model.storage(), (await model.status()).machines]).toEqual([{}, {}]);
  });

  test('cannot be detached or released, and leaves the poll once it is removed', async () => {
    const { model } = await deployed('rootfs', 2);
    const cause = 'storage "data/0" is in pool rootfs, on its unit\'s machine, so it cannot be';
    const force = { force: true };
    await expect(model.call('detachStorage', { storage: 'data/0', ...force })).rejects.toThrow(
      `${cause} detached`,
    );
    await expect(model.remove('storage', 'data/0', force, { choice: 'release' })).rejects.toThrow(
      `${cause} released`,
    );
    await expect(model.remove('storage', 'data/0', {}, { choice: 'destroy' })).rejects.toThrow(
      'is attached to db/0',
    );
    await model.remove('storage', 'data/0', force, { choice: 'destroy' });
    expect((await model.agent(0).poll()).units[0].storage).toEqual(['data/0', 'data/1']);
    expect(await model.runHooks()).toEqual({ 'db/0': 'data-storage-detaching' });
    expect((await model.agent(0).poll()).units[0].storage).toEqual(['data/1']);
    expect(Object.keys(await model.storage())).toEqual(['data/1']);
  });

  test.each([undefined, 'release'])(
    'needs no agent and no choice (%s) for its model to go',
    async (storage) => {
      const { model } = await deployed('loop');
      const { plan } = await model.call('destroyModel', { force: true, noWait: true, storage });
      expect(plan.effects).toContainEqual({ action: 'destroy', entity: { kind: 'storage', id: 'data/0' } });
      expect(await model.untilDestruction(({ state }) => state === 'removed')).toMatchObject({
        leftoverCount: 0,
        released: [],
      });
    },
  );
});
