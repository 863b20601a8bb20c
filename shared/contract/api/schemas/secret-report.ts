import * as z from 'zod';
import { timestamp } from './common.ts';
import { charmOwner, revisionNumber, rotatePolicy, secretId } from './secret.ts';

export const secretInfo = z.object({
  id: secretId,
  owner: z.object({ kind: z.enum(['model', 'application', 'unit']), name: z.string() }),
  /** For a user's secret, this is its name. */
  label: z.string().optional(),
  description: z.string().optional(),
  rotate: rotatePolicy,
  rotatesAt: timestamp.optional(),
  autoPrune: z.boolean(),
  createdAt: timestamp,
  updatedAt: timestamp,
  /** Oldest first. The last is the latest. */
  revisions: z.array(
    z.object({ revision: revisionNumber, createdAt: timestamp, expiresAt: timestamp.optional() }),
  ),
  grants: z.array(
    z.object({
      application: z.string(),
      unit: z.string().optional(),
      relation: z.object({ id: z.int(), name: z.string() }).optional(),
    }),
  ),
});
export type SecretInfo = z.infer<typeof secretInfo>;

/** The secrets that a unit can name by a label. */
export const secretIndex = z.object({
  owned: z.array(z.object({ id: secretId, owner: charmOwner, label: z.string().optional() })),
  tracked: z.array(z.object({ id: secretId, revision: revisionNumber, label: z.string().optional() })),
});
export type SecretIndex = z.infer<typeof secretIndex>;
