import * as z from 'zod';
import { LIMITS } from '../../limits.ts';
import {
  cloudName,
  credentialName,
  machineId,
  modelName,
  regionName,
  unitName,
  userName,
} from '../../names.ts';
import type { Route } from '../route.ts';
import { configValue, empty, inModel, message, pageOf, paging, textMap } from '../schemas/common.ts';
import { logLine } from '../schemas/hook.ts';
import { logLevel } from '../schemas/log.ts';
import { commandSet, modelAccess, modelConfig, modelInfo, modelSummary } from '../schemas/model.ts';
import { modelStatus, statusLogEntry } from '../schemas/status.ts';

export const modelRoutes = {
  listModels: {
    method: 'GET',
    path: '/v1/models',
    access: 'user',
    action: 'list models',
    input: z.strictObject(paging),
    output: pageOf(modelInfo),
  },
  addModel: {
    method: 'POST',
    path: '/v1/models',
    access: 'superuser',
    reachesCloud: true,
    action: 'add model',
    input: z.strictObject({
      name: modelName,
      /** By default `local` or `localhost` on a local controller, and `aws` on AWS. */
      cloud: cloudName.optional(),
      region: regionName.optional(),
      credential: credentialName.optional(),
      config: textMap(configValue).default({}),
    }),
    output: modelSummary,
  },
  showModel: {
    method: 'GET',
    path: '/v1/models/{model}',
    access: 'read',
    action: 'show model',
    input: z.strictObject(inModel),
    output: modelInfo,
  },
  getModelConfig: {
    method: 'GET',
    path: '/v1/models/{model}/config',
    access: 'read',
    action: 'read model config',
    input: z.strictObject(inModel),
    output: modelConfig,
  },
  setModelConfig: {
    method: 'PATCH',
    path: '/v1/models/{model}/config',
    access: 'write',
    action: 'change model config',
    input: z.strictObject({
      ...inModel,
      set: textMap(configValue).default({}),
      reset: z.array(z.string()).default([]),
    }),
    output: modelConfig,
  },
  grant: {
    method: 'PUT',
    path: '/v1/models/{model}/grants/{user}/{access}',
    access: 'admin',
    action: 'grant access',
    description: "Raises a user's access to at least this level.",
    input: z.strictObject({ ...inModel, user: userName, access: modelAccess }),
    output: modelSummary,
  },
  revoke: {
    method: 'DELETE',
    path: '/v1/models/{model}/grants/{user}/{access}',
    access: 'admin',
    action: 'revoke access',
    description: "Lowers a user's access to the level below this one.",
    input: z.strictObject({ ...inModel, user: userName, access: modelAccess }),
    output: z.object({ access: modelAccess.optional() }),
  },
  disableCommands: {
    method: 'PUT',
    path: '/v1/models/{model}/disabled-commands/{set}',
    access: 'admin',
    action: 'disable commands',
    input: z.strictObject({ ...inModel, set: commandSet, message: message.default('') }),
    output: modelSummary,
  },
  enableCommands: {
    method: 'DELETE',
    path: '/v1/models/{model}/disabled-commands/{set}',
    access: 'admin',
    action: 'enable commands',
    input: z.strictObject({ ...inModel, set: commandSet }),
    output: modelSummary,
  },
  status: {
    method: 'GET',
    path: '/v1/models/{model}/status',
    access: 'read',
    action: 'read status',
    description:
      "A large model's machines, units, storage and leftovers come over several pages; `readStatus` joins them. " +
      'Each page reads the whole model, so ask for large ones, accept gzip, and ask for less after `too-large`.',
    input: z.strictObject({
      ...inModel,
      ...paging,
      limit: z.coerce.number().int().min(1).max(LIMITS.statusPageSize).default(LIMITS.pageSize),
    }),
    output: z.object({ status: modelStatus, next: z.string().optional() }),
  },
  statusLog: {
    method: 'GET',
    path: '/v1/models/{model}/status-log',
    access: 'read',
    action: 'read the status log',
    description: 'Oldest first.',
    input: z.strictObject({ ...inModel, unit: unitName }),
    output: z.object({ entries: z.array(statusLogEntry) }),
  },
  readLog: {
    method: 'GET',
    path: '/v1/models/{model}/log',
    access: 'read',
    action: 'read the log',
    description:
      'Lines in the order that they reached the controller, or the reverse. To follow, ask again in ' +
      'order with `cursor` set to `follow`: it overlaps the last few seconds, so drop the ids that were ' +
      'seen before.',
    input: z.strictObject({
      ...inModel,
      ...paging,
      order: z.enum(['oldest-first', 'newest-first']).default('oldest-first'),
      level: logLevel.default('TRACE'),
      unit: unitName.optional(),
    }),
    output: z.object({
      items: z.array(logLine.extend({ id: z.string(), machine: machineId })),
      next: z.string().optional(),
      follow: z.string(),
    }),
  },
  changeSshKeys: {
    method: 'PATCH',
    path: '/v1/models/{model}/ssh-keys',
    access: 'write',
    action: 'change SSH keys',
    description:
      'Changes the setting `authorized-keys`. A key is removed by its fingerprint, comment or text.',
    input: z.strictObject({
      ...inModel,
      add: z.array(z.string()).max(100).default([]),
      remove: z.array(z.string().min(1)).max(100).default([]),
    }),
    output: empty,
  },
} as const satisfies Record<string, Route>;
