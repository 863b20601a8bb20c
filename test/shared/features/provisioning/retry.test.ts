import { expect, onTestFinished, test } from 'vitest';
import { NotReady } from '../../../../shared/clouds/cloud.ts';
import { HOUR } from '../../../../shared/contract/text/duration.ts';
import { transact } from '../../../../shared/kernel/change.ts';
import { readRange } from '../../../../shared/kernel/store/reading.ts';
import { resources, saveResource } from '../../../../shared/records/entities/resource.ts';
import { charm, startControlPlane, until } from '../../../support/control-plane.ts';

test('a volume that has backed off while its machine was made goes on as soon as the machine is ready', async () => {
  const plane = await startControlPlane();
  onTestFinished(() => plane.stop());
  const { cloud, context } = plane;
  context.clouds.lxd = () =>
    Object.assign(cloud, { attach: async () => ({ directory: '/srv' }), setProfiles: async () => {} });
  context.builtInClouds.push({ name: 'localhost', type: 'lxd', hasControllerRole: true });
  const model = await plane.addModel({}, 'm', { cloud: 'localhost' });
  const volume = async () =>
    (await readRange(context.store, resources.range(model.uuid))).find(({ kind }) => kind === 'volume');
  cloud.beforeCreate = ({ kind }) => kind !== 'profile' && Promise.reject(new NotReady('it downloads'));
  await model.deploy('db', charm({ storage: [{ name: 'data' }] }));

  await until(async () => {
    const key = resources.key(model.uuid, (await volume()).id);
    await transact(context, async (change) =>
      saveResource(change, { ...(await change.get(key)), retryAt: change.now + HOUR }),
    );
    await plane.settle();
    expect((await volume()).retryAt).toBeGreaterThan(context.now() + HOUR / 2);
  });
  cloud.heal();
  await until(async () => expect(await volume()).toMatchObject({ attachment: { state: 'attached' } }));
});
