import { expect, onTestFinished, test } from 'vitest';
import { claimMountPoint } from '../../../../shared/features/storage/mount-point.ts';
import { Change } from '../../../../shared/kernel/change.ts';
import { readOne } from '../../../../shared/kernel/store/reading.ts';
import { ConflictError } from '../../../../shared/kernel/store/store.ts';
import { models } from '../../../../shared/records/entities/model.ts';
import { units } from '../../../../shared/records/entities/unit.ts';
import { charm, startControlPlane } from '../../../support/control-plane.ts';
import { MemoryStore } from '../../../support/memory-store.ts';

test('of two disks that ask for one location on a machine at once, only one gets it', async () => {
  const plane = await startControlPlane({ store: new MemoryStore() });
  onTestFinished(() => plane.stop());
  const { context } = plane;
  const { uuid, deploy } = await plane.addModel();
  const wanting = charm({ storage: [{ name: 'data', maximumCount: 1, location: '/srv/data' }] });
  await deploy('one', wanting);
  await deploy('two', wanting, { to: ['0'] });
  const model = { ...(await readOne(context.store, models.key(uuid))), cloudType: 'ec2' };
  const claim = async (change, name, id) => {
    const unit = await change.get(units.key(uuid, name));
    await claimMountPoint(change, model, unit, id);
    return unit.storage[id].mountPoint;
  };

  const [first, second] = [new Change(context), new Change(context)];
  expect([await claim(first, 'one/0', 'data/0'), await claim(second, 'two/0', 'data/1')]).toEqual([
    '/srv/data',
    '/srv/data',
  ]);
  await first.commit();
  await expect(second.commit()).rejects.toThrow(ConflictError);
  expect(await claim(new Change(context), 'two/0', 'data/1')).toBeUndefined();
});
