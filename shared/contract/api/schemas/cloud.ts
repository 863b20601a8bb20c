import * as z from 'zod';
import { LIMITS } from '../../limits.ts';
import { cloudName, credentialName, regionName } from '../../names.ts';
import { textMap, timestamp } from './common.ts';

export const CLOUD_TYPES = ['local', 'manual', 'ec2', 'kubernetes'] as const;
export type CloudType = (typeof CLOUD_TYPES)[number];

/** A cloud that a user adds. The other types are built in. */
export const newCloud = z.strictObject({
  name: cloudName,
  type: z.enum(['ec2', 'kubernetes']),
  endpoint: z
    .url({ protocol: /^https?$/ })
    .max(LIMITS.messageLength)
    .optional(),
  /** PEM. Without it the usual authorities are trusted. */
  caCertificate: z.string().max(LIMITS.credentialBytes).optional(),
  /** The region of a model that names none. */
  region: regionName.optional(),
  /** Whatever else its type needs, such as a storage class. Never a secret. */
  settings: textMap(z.string().max(LIMITS.messageLength)).default({}),
});

export const cloudInfo = z.object({
  name: z.string(),
  type: z.string().describe(`One of ${CLOUD_TYPES.join(', ')}. More may be added.`),
  builtIn: z.boolean(),
  endpoint: z.string().optional(),
  region: z.string().optional(),
  settings: z.record(z.string(), z.string()).optional(),
});
export type CloudInfo = z.infer<typeof cloudInfo>;

export const newCredential = z.strictObject({
  name: credentialName,
  authType: z.string().max(LIMITS.nameLength),
  attributes: textMap(z.string().max(LIMITS.credentialBytes)),
});
export type NewCredential = z.infer<typeof newCredential>;

/** No route gives a credential's values back. */
export const credentialInfo = z.object({
  cloud: z.string(),
  name: z.string(),
  authType: z.string(),
  attributeNames: z.array(z.string()),
  updatedBy: z.string(),
  updatedAt: timestamp,
});
export type CredentialInfo = z.infer<typeof credentialInfo>;

export const resourceInfo = z.object({
  id: z.string(),
  kind: z.string(),
  model: z.string(),
  cloud: z.string(),
  cloudType: z.string(),
  location: z.string().optional(),
  address: z.string().optional(),
});
