import { expect, test } from 'vitest';
import { BRIDGE_ADDRESS } from './bed.ts';
import type { World } from './world.ts';

export function describeCluster(world: World): void {
  test('has its members as zones, for instances and their volumes', async () => {
    const { bed, wisp } = world;
    await bed.lxc('config', 'set', 'core.https_address', `${BRIDGE_ADDRESS}:8443`);
    await bed.lxc('cluster', 'enable', 'first');
    const model = await world.addModel();
    const charm = world.charm('db', { metadata: { storage: { data: { type: 'filesystem' } } } });
    await wisp.ok(['deploy', charm, '--constraints', 'zones=first']);
    await wisp.ok('add-machine --constraints zones=second');
    await model.untilActive(1);
    await model.untilRefused(1, 'Cluster member not found');
    expect((await model.machine(0)).hardware).toContain('availability-zone=first');
    await wisp.ok(`destroy-model ${model.name} --no-prompt --destroy-storage --fail-on-leftovers`);
  });
}
