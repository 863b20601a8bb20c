import * as z from 'zod';
import { formatBytes, LIMITS } from '../../limits.ts';
import { unitName } from '../../names.ts';
import { jsonBytes } from '../../text/exact-json.ts';
import { message, timestamp } from './common.ts';

export const secretId = z.string().regex(/^[0-9a-z]{20}$/, 'a secret id is 20 lowercase letters and digits');
export const revisionNumber = z.int().positive();
export const secretLabel = z
  .string()
  .min(1)
  .max(LIMITS.secretLabelLength, `a label is at most ${LIMITS.secretLabelLength} characters`);
/** The name of a user's secret, or the id of any secret. It must be usable as a segment of a URL's path. */
export const secretName = z
  .string()
  .max(LIMITS.secretLabelLength, `a secret's name is at most ${LIMITS.secretLabelLength} characters`)
  .regex(
    /^(?!secret:|\.\.?$)[^/=\p{Cc}]+$/u,
    `a secret's name is text without "/" or "=", and does not start with "secret:"`,
  );

export const secretKey = z.string().regex(/^[a-z](?:-?[a-z0-9]){2,}$/);
/** Each value is in base64. */
export const secretContent = z
  .record(secretKey, z.base64())
  .refine((content) => Object.keys(content).length > 0, 'a secret needs at least one key')
  .refine(
    (content) => jsonBytes(content) <= LIMITS.secretBytes,
    `a secret is at most ${formatBytes(LIMITS.secretBytes)}, with its values in base64`,
  );
export type SecretContent = Record<string, string>;

export const rotatePolicy = z.enum(['never', 'hourly', 'daily', 'weekly', 'monthly', 'quarterly', 'yearly']);
export type RotatePolicy = z.infer<typeof rotatePolicy>;

export const charmOwner = z.enum(['application', 'unit']);

/** All that one hook did to one secret. */
const secretChange = z.object({
  id: secretId,
  /** Makes the secret, with this owner. */
  create: charmOwner.optional(),
  content: secretContent.optional(),
  label: secretLabel.optional(),
  description: message.optional(),
  expiresAt: timestamp.optional(),
  rotate: rotatePolicy.optional(),
  /** Grants and revocations, in order. One without a unit is about the relation's other application. */
  access: z
    .array(
      z.object({
        action: z.enum(['grant', 'revoke']),
        relationId: z.int().min(0),
        unit: unitName.optional(),
      }),
    )
    .max(LIMITS.grantsPerSecret)
    .optional(),
  removeRevisions: z.array(revisionNumber).max(LIMITS.revisionsPerSecret).optional(),
  remove: z.boolean().optional(),
});
export type SecretChange = z.infer<typeof secretChange>;

const trackingChange = z.object({
  id: secretId,
  source: z.uuid().optional(),
  /** `written` is the content that this hook set. */
  revision: z.union([revisionNumber, z.literal('written')]).optional(),
  label: secretLabel.optional(),
});
export type TrackingChange = z.infer<typeof trackingChange>;

export const secretWrites = z.object({
  changes: z.array(secretChange).max(LIMITS.secretsPerHook),
  tracking: z.array(trackingChange).max(LIMITS.secretsPerHolder),
});
export type SecretWrites = z.infer<typeof secretWrites>;
