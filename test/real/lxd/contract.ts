import { afterAll } from 'vitest';
import { describeCloudContract } from '../../shared/clouds/contract.ts';
import type { World } from './world.ts';

export function describeLxdContract(world: World): void {
  describeCloudContract({
    connect: () => world.connect(),
    connectAsOther: () => world.connect({ controllerUuid: 'other' }),
    agent: () => world.spec().agent,
    place: () => ({ zone: 'lxd-host', config: world.spec().config }),
  });

  afterAll(() => world.deleteUntagged());
}
