// A control plane with a second cloud, "disks", which has EC2's storage and none of its delays.

import { afterAll, beforeAll, expect } from 'vitest';
import { PROVIDERS } from '../../../../shared/clouds/registry.ts';
import { transact } from '../../../../shared/kernel/change.ts';
import { machines } from '../../../../shared/records/entities/machine.ts';
import { charm, startControlPlane } from '../../../support/control-plane.ts';
import { MemoryStore } from '../../../support/memory-store.ts';

export const keeping = (...storage) => charm({ storage });

export function withDisks() {
  const world = {
    plane: undefined,
    async addModel(config = {}, cloud = 'disks') {
      const { plane } = world;
      const model = await plane.addModel(config, undefined, { cloud });
      /** A disk that was ready before its machine is attached at its next try. */
      async function runHooks(behave = undefined) {
        await plane.settle();
        await plane.skip(5000);
        return model.runHooks(undefined, behave);
      }
      return {
        ...model,
        runHooks,
        storage: async () => (await model.status()).storage?.storage ?? {},
        /** What the cloud was told of each volume. */
        volumes: () => plane.cloud.heldFor(model.uuid).filter(({ kind }) => kind === 'volume'),
        /** Runs hooks, and gives the snapshot of each by `UNIT HOOK`. */
        async snapshots() {
          const seen = {};
          await runHooks((unit, hook) => {
            seen[`${unit} ${hook.name}`] = hook;
          });
          return seen;
        },
        refresh: async (application, description, more = {}) =>
          model.call('refresh', {
            application,
            charm: { upload: await plane.upload(model.name), description, origin: { source: 'local' } },
            ...more,
          }),
        /** Adds a machine as release 0.4.0 stored it. */
        async addEarlierMachine() {
          const [id] = (await model.call('addMachines')).machines;
          await transact(plane.context, async (change) => {
            const { mounts: _, ...machine } = await change.get(machines.key(model.uuid, id));
            change.put(machines.key(model.uuid, id), machine);
          });
          return id;
        },
      };
    },
  };
  beforeAll(async () => {
    PROVIDERS.disks = { ...PROVIDERS.scripted, capabilities: ['disks'], storage: PROVIDERS.ec2.storage };
    world.plane = await startControlPlane({ store: new MemoryStore() });
    const { context, cloud } = world.plane;
    context.builtInClouds.push({ name: 'disks', type: 'disks' });
    context.clouds.disks = () =>
      Object.assign(cloud, {
        attach: async ({ id }) => ({ devices: [`/dev/${id}`] }),
        detach: async () => {},
      });
  });
  afterAll(async () => {
    await world.plane.stop();
    delete PROVIDERS.disks;
    expect(world.plane.errors).toEqual([]);
  });
  return world;
}
