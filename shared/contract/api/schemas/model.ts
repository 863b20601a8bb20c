import * as z from 'zod';
import { cloudCapabilities } from './cloud.ts';
import { configValue, life, timestamp } from './common.ts';
import { statusInfo } from './status.ts';

/** Least first; each includes those before it. */
export const MODEL_ACCESS = ['read', 'write', 'admin'] as const;
export const modelAccess = z.enum(MODEL_ACCESS);
export type ModelAccess = z.infer<typeof modelAccess>;

/** `destroy-model` guards that command, `remove-object` every removal too, and `all` every change. */
export const commandSet = z.enum(['destroy-model', 'remove-object', 'all']);
export type CommandSet = z.infer<typeof commandSet>;

/** The reply to a change of a model. */
export const modelSummary = z.object({
  name: z.string(),
  uuid: z.string(),
  owner: z.string(),
  cloud: z.string(),
  cloudType: z.string(),

  region: z.string().optional(),
  credential: z.string().optional(),
  life,
  createdAt: timestamp,
  /** The caller's own access. */
  access: modelAccess,
  /** Model admins see every grant, and other users only their own. */
  users: z.record(z.string(), modelAccess),
  disabledCommands: z.array(z.object({ set: commandSet, message: z.string(), user: z.string() })),
});
export type ModelSummary = z.infer<typeof modelSummary>;

export const modelInfo = modelSummary.extend({
  /** `available`, `destroying`, or `error` while the controller's host is in trouble. */
  status: statusInfo,
  capabilities: cloudCapabilities,
});
export type ModelInfo = z.infer<typeof modelInfo>;

export const modelConfig = z.record(
  z.string(),
  z.object({
    value: configValue,
    source: z.enum(['default', 'controller', 'model']),
    description: z.string(),
  }),
);
export type ModelConfigReport = z.infer<typeof modelConfig>;
