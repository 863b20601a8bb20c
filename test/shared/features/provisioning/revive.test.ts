import { expect, onTestFinished, test } from 'vitest';
import { reviveLocalMachines } from '../../../../shared/features/provisioning/revive.ts';
import { charm, startControlPlane, until } from '../../../support/control-plane.ts';
import { MemoryStore } from '../../../support/memory-store.ts';

test('a machine that is removed while its agent is being restarted goes without a wait', async () => {
  const plane = await startControlPlane({ store: new MemoryStore() });
  onTestFinished(() => plane.stop());
  const model = await plane.addModel({}, 'revived', { cloud: 'local' });
  await model.deploy('app', charm({}));
  plane.cloud.beforeCreate = async () => {
    await model.call('destroyModel', { force: true, noWait: true });
    await until(() => expect(plane.cloud.heldFor(model.uuid)).toEqual([]));
    throw new Error('the agent ended as it started');
  };
  await reviveLocalMachines(plane.context);
  const resources = plane.context.store.records().filter(({ pk }) => pk.startsWith('resources#'));
  expect(resources.filter(({ value }) => value.unsettledUntil)).toEqual([]);
  await until(async () =>
    expect(await plane.client.call('destruction', { model: model.uuid })).toMatchObject({
      phase: 'done',
      leftoverCount: 0,
    }),
  );
});
