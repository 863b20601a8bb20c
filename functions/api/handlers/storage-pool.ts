import type { storagePoolRoutes } from '../../../shared/contract/api/routes/storage-pool.ts';
import { createPool, removePool, reportPools, updatePool } from '../../../shared/features/storage/pools.ts';
import { Change } from '../../../shared/kernel/change.ts';
import type { Handlers } from '../call.ts';
import { runCode } from './application.ts';

// A pool's attributes go to the model's cloud, so writing them takes the same right as a deploy.
export const storagePoolHandlers: Handlers<keyof typeof storagePoolRoutes> = {
  listStoragePools: async ({ context, model }) => ({ pools: await reportPools(new Change(context), model) }),

  createStoragePool: (call) =>
    runCode(call, async (change, model) => {
      const { pool, provider, attrs } = call.input;
      await createPool(change, model, pool, provider, attrs);
      return {};
    }),

  updateStoragePool: (call) =>
    runCode(call, async (change, model) => {
      await updatePool(change, model, call.input.pool, call.input.attrs);
      return {};
    }),

  removeStoragePool: ({ changeModel, input }) =>
    changeModel('removes', async (change, model) => {
      await removePool(change, model, input.pool);
      return {};
    }),
};
