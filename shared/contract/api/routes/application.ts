import * as z from 'zod';
import { formatBytes, LIMITS } from '../../limits.ts';
import {
  applicationName,
  baseName,
  endpointReference,
  machineId,
  poolName,
  storageId,
  storageName,
  unitName,
} from '../../names.ts';
import type { Route } from '../route.ts';
import { charmDescription, charmOption } from '../schemas/charm.ts';
import { charmResourceUploads } from '../schemas/charm-resource.ts';
import { configValue, empty, inModel, pageOf, paging, sha256, textMap } from '../schemas/common.ts';
import { constraintsText } from '../schemas/constraints.ts';
import { egressSubnets } from '../schemas/exposure.ts';
import { relationData } from '../schemas/hook.ts';
import { charmOrigin } from '../schemas/origin.ts';
import { blockedBy } from '../schemas/removal.ts';
import { relationStatus } from '../schemas/status.ts';

const unitCount = z
  .int()
  .max(LIMITS.unitsPerRequest, `at most ${LIMITS.unitsPerRequest} units can be added at once`);
/** One machine for each of the first units; the rest get new machines. */
const placements = z.array(machineId).max(LIMITS.unitsPerMachine).default([]);

export const firstUnit = z
  .int()
  .min(0)
  .optional()
  .describe(
    "Refuses with `already-exists` unless the first new unit gets this number. See the layout's `nextUnits`.",
  );

const machineWishes = { base: baseName.optional(), constraints: constraintsText.optional() };

export const storageRequest = z.strictObject({
  name: storageName,
  pool: poolName.optional(),
  count: z.int().min(0).max(LIMITS.storagePerUnit).optional(),
  sizeMib: z.number().positive().optional(),
});
export type StorageRequest = z.infer<typeof storageRequest>;

const applicationConfig = z.object({
  application: z.string(),
  'application-config': z.object({ trust: z.object({ type: z.literal('bool'), value: z.boolean() }) }),
  charm: z.string(),
  settings: z.record(
    z.string(),
    charmOption.extend({ value: configValue.optional(), source: z.enum(['default', 'user', 'unset']) }),
  ),
});
export type ApplicationConfigReport = z.infer<typeof applicationConfig>;

const relationBag = z.object({
  /** A unit or an application. */
  owner: z.string(),
  /** Whether a unit is in the relation. */
  member: z.boolean(),
  data: relationData,
});
export type RelationBag = z.infer<typeof relationBag>;

export const applicationRoutes = {
  startUpload: {
    method: 'POST',
    path: '/v1/models/{model}/uploads',
    access: 'write',
    action: 'upload charm',
    description:
      'Send a charm or a resource with PUT to `url` and with `headers`, then use it by `id` within the hour.',
    input: z.strictObject({
      ...inModel,
      sha256,
      size: z
        .int()
        .min(0)
        .max(LIMITS.archiveBytes, `a charm or resource is at most ${formatBytes(LIMITS.archiveBytes)}`),
    }),
    output: z.object({ id: z.string(), url: z.string(), headers: z.record(z.string(), z.string()) }),
  },
  deploy: {
    method: 'POST',
    path: '/v1/models/{model}/applications',
    access: 'write',
    action: 'deploy',
    description: "A config value may be given as text, which is then read as its option's type.",
    input: z.strictObject({
      ...inModel,
      name: applicationName,
      upload: z.uuid(),
      charm: charmDescription,
      origin: charmOrigin.default({ source: 'local' }),
      resources: charmResourceUploads,
      /** How many units to add: one by default, and none for a subordinate. */
      units: unitCount.min(0).optional(),
      to: placements,
      ...machineWishes,
      config: textMap(configValue).default({}),
      /** Takes an LXD profile that Juju takes only with `--force`. */
      force: z.boolean().optional(),
      /** Only for controller admins; see `setTrust`. */
      trust: z.boolean().optional(),
      storage: z.array(storageRequest).default([]),
      /** Detached storage for the one unit to take. */
      attachStorage: z.array(storageId).max(LIMITS.storagePerUnit).default([]),
    }),
    output: z.object({ application: z.string(), units: z.array(z.string()) }),
  },
  getConfig: {
    method: 'GET',
    path: '/v1/models/{model}/applications/{application}/config',
    access: 'read',
    action: 'read config',
    input: z.strictObject({ ...inModel, application: applicationName }),
    output: applicationConfig,
  },
  setConfig: {
    method: 'PATCH',
    path: '/v1/models/{model}/applications/{application}/config',
    access: 'write',
    action: 'change config',
    input: z.strictObject({
      ...inModel,
      application: applicationName,
      set: textMap(configValue).default({}),
      reset: z.array(z.string()).default([]),
    }),
    output: z.object({ changed: z.boolean() }),
  },
  setTrust: {
    method: 'PUT',
    path: '/v1/models/{model}/applications/{application}/trust',
    access: 'write',
    action: 'change trust',
    description:
      "A trusted application's hooks may read the model's cloud credential, which `credential` names. Only " +
      'controller admins may grant that.',
    input: z.strictObject({ ...inModel, application: applicationName, trust: z.boolean() }),
    output: z.object({ changed: z.boolean(), credential: z.string().optional() }),
  },
  addUnits: {
    method: 'POST',
    path: '/v1/models/{model}/applications/{application}/units',
    access: 'write',
    action: 'add units',
    input: z.strictObject({
      ...inModel,
      application: applicationName,
      count: unitCount.min(1).default(1),
      first: firstUnit,
      to: placements,
      attachStorage: z.array(storageId).max(LIMITS.storagePerUnit).default([]),
    }),
    output: z.object({ units: z.array(z.string()) }),
  },
  resolveUnit: {
    method: 'POST',
    path: '/v1/models/{model}/resolutions',
    access: 'write',
    action: 'resolve',
    description: "Runs a unit's failed hook again now, or with `retry` false records it as done.",
    input: z.strictObject({ ...inModel, unit: unitName, retry: z.boolean().default(true) }),
    output: z.object({
      hook: z.string(),
      agentLost: z.boolean().optional().describe('Set if no hook can run until its agent is back.'),
    }),
  },
  addMachines: {
    method: 'POST',
    path: '/v1/models/{model}/machines',
    access: 'write',
    action: 'add machines',
    input: z.strictObject({
      ...inModel,
      count: z
        .int()
        .min(1)
        .max(LIMITS.machinesPerRequest, `at most ${LIMITS.machinesPerRequest} machines can be added at once`)
        .default(1),
      ...machineWishes,
    }),
    output: z.object({ machines: z.array(z.string()) }),
  },
  integrate: {
    method: 'POST',
    path: '/v1/models/{model}/relations',
    access: 'write',
    action: 'integrate',
    input: z.strictObject({
      ...inModel,
      endpoints: z.tuple([endpointReference, endpointReference]),
      via: egressSubnets.optional(),
    }),
    output: relationStatus,
  },
  addStorage: {
    method: 'POST',
    path: '/v1/models/{model}/storage',
    access: 'write',
    action: 'add storage',
    input: z.strictObject({
      ...inModel,
      unit: unitName,
      storage: z.array(storageRequest.refine(({ count }) => count !== 0, 'a count of 0 adds nothing')).min(1),
    }),
    output: z.object({ storage: z.array(z.string()) }),
  },
  attachStorage: {
    method: 'POST',
    path: '/v1/models/{model}/storage-attachments',
    access: 'write',
    action: 'attach storage',
    input: z.strictObject({ ...inModel, unit: unitName, storage: storageId }),
    output: empty,
  },
  detachStorage: {
    method: 'POST',
    path: '/v1/models/{model}/storage-detachments',
    access: 'write',
    action: 'detach storage',
    input: z.strictObject({
      ...inModel,
      storage: storageId,
      force: z.boolean().default(false),
      noWait: z.boolean().default(false),
    }),
    output: z.object({ unit: z.string(), blockedBy }),
  },
  listRelationData: {
    method: 'GET',
    path: '/v1/models/{model}/relations/{relation}/data',
    access: 'write',
    action: 'read relation data',
    description: 'Charms pass passwords in it, so read access is not enough.',
    input: z.strictObject({ ...inModel, relation: z.coerce.number().int().min(0), ...paging }),
    output: pageOf(relationBag),
  },
} as const satisfies Record<string, Route>;
