import * as z from 'zod';
import { LIMITS } from '../../limits.ts';
import { poolName } from '../../names.ts';
import type { Route } from '../route.ts';
import { empty, inModel, textMap } from '../schemas/common.ts';

const attrs = textMap(z.string().min(1, 'an attribute needs a value').max(500))
  .refine(
    (all) => Object.keys(all).length <= LIMITS.poolAttributes,
    `a pool has at most ${LIMITS.poolAttributes} attributes`,
  )
  .refine((all) => Object.keys(all).every((key) => key.length <= 100), "an attribute's name is too long")
  .default({});

const poolReport = z.object({ provider: z.string(), attrs: z.record(z.string(), z.string()).optional() });
export type PoolReport = z.infer<typeof poolReport>;

export const storagePoolRoutes = {
  listStoragePools: {
    method: 'GET',
    path: '/v1/models/{model}/storage-pools',
    access: 'read',
    action: 'list storage pools',
    input: z.strictObject(inModel),
    output: z.object({ pools: z.record(z.string(), poolReport) }),
  },
  createStoragePool: {
    method: 'POST',
    path: '/v1/models/{model}/storage-pools',
    access: 'write',
    action: 'create storage pool',
    description: "Without a `provider`, the pool has that of the model's cloud.",
    input: z.strictObject({ ...inModel, pool: poolName, provider: z.string().max(100).optional(), attrs }),
    output: empty,
  },
  updateStoragePool: {
    method: 'PUT',
    path: '/v1/models/{model}/storage-pools/{pool}',
    access: 'write',
    action: 'update storage pool',
    description: "Replaces all of the pool's attributes. Storage that exists stays as it is.",
    input: z.strictObject({ ...inModel, pool: poolName, attrs }),
    output: empty,
  },
  removeStoragePool: {
    method: 'DELETE',
    path: '/v1/models/{model}/storage-pools/{pool}',
    access: 'write',
    action: 'remove storage pool',
    description: "Refused while an application or one of the model's settings names the pool.",
    input: z.strictObject({ ...inModel, pool: poolName }),
    output: empty,
  },
} as const satisfies Record<string, Route>;
