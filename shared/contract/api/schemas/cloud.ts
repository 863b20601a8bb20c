import * as z from 'zod';
import { LIMITS } from '../../limits.ts';
import { cloudName, credentialName, regionName } from '../../names.ts';
import { textMap, timestamp } from './common.ts';

/** A cloud that a user adds. */
export const newCloud = z.strictObject({
  name: cloudName,
  type: z.string().max(LIMITS.nameLength).describe('Such as ec2, lxd or kubernetes.'),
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
  type: z.string().describe('Such as local, manual, ec2, lxd or kubernetes.'),
  builtIn: z.boolean(),
  endpoint: z.string().optional(),
  region: z.string().optional(),
  settings: z.record(z.string(), z.string()).optional(),
});
export type CloudInfo = z.infer<typeof cloudInfo>;

export const cloudCapabilities = z.object({
  pods: z.boolean().describe('Each unit is a pod, and applications are scaled.'),
  enrolledHosts: z.boolean().describe('It makes no machines: users enrol hosts.'),
  controllerHost: z.boolean().describe("Its machines are processes on the controller's host."),
  constraints: z.array(z.string()).describe('The constraints that it acts on.'),
});
export type CloudCapabilities = z.infer<typeof cloudCapabilities>;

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
  capabilities: cloudCapabilities,
  location: z.string().optional(),
  address: z.string().optional(),
});
