import * as z from 'zod';
import { LIMITS } from '../../limits.ts';
import { sha256, timestamp } from './common.ts';
import { charmRevision } from './origin.ts';

// Both become parts of a path on a unit's machine.

export const resourceName = z
  .string()
  .max(LIMITS.nameLength)
  .regex(/^[a-zA-Z0-9][\w.-]*$/, {
    error: (issue) =>
      `${JSON.stringify(issue.input)} is not a valid resource name (use letters, digits, ".", "_" and "-")`,
  });
export const resourceFilename = z
  .string()
  .max(200)
  .regex(/^(?!\.\.?$)[^/\0]+$/, 'expected the name of a file, with no directory');

export const charmResource = z.object({
  name: resourceName,
  type: z.enum(['file', 'oci-image']),
  filename: resourceFilename.optional(),
  description: z.string().optional(),
});
export type CharmResource = z.infer<typeof charmResource>;

/** An upload to use as a resource. It has a revision when it is a copy of one on Charmhub. */
export const resourceUpload = z.strictObject({
  name: resourceName,
  upload: z.uuid(),
  revision: charmRevision.optional(),
});
export type ResourceUpload = z.infer<typeof resourceUpload>;
export const resourceUploads = z.array(resourceUpload).max(LIMITS.resourcesPerCharm).default([]);

/** A resource that has been given a file. */
export const resourceReport = z.object({
  name: z.string(),
  origin: z.enum(['upload', 'charmhub']),
  revision: charmRevision.optional(),
  sha256,
  size: z.int(),
  user: z.string(),
  attachedAt: timestamp,
});
export type ResourceReport = z.infer<typeof resourceReport>;
