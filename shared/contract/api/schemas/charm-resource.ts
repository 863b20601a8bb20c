import * as z from 'zod';
import { LIMITS } from '../../limits.ts';
import { sha256, timestamp } from './common.ts';
import { charmRevision } from './origin.ts';

// A charm resource's name and file name both become parts of a path on a unit's machine.

export const charmResourceName = z
  .string()
  .max(LIMITS.nameLength)
  .regex(/^[a-zA-Z0-9][\w.-]*$/, {
    error: (issue) =>
      `${JSON.stringify(issue.input)} is not a valid resource name (use letters, digits, ".", "_" and "-")`,
  });
export const charmResourceFilename = z
  .string()
  .max(200)
  .regex(/^(?!\.\.?$)[^/\0]+$/, 'expected the name of a file, with no directory');

export const charmResource = z.object({
  name: charmResourceName,
  type: z.enum(['file', 'oci-image']),
  filename: charmResourceFilename.optional(),
  description: z.string().optional(),
});
export type CharmResource = z.infer<typeof charmResource>;

/** An upload to use as a charm resource. It has a revision when it is a copy of one on Charmhub. */
export const charmResourceUpload = z.strictObject({
  name: charmResourceName,
  upload: z.uuid(),
  revision: charmRevision.optional(),
});
export type CharmResourceUpload = z.infer<typeof charmResourceUpload>;
export const charmResourceUploads = z.array(charmResourceUpload).max(LIMITS.resourcesPerCharm).default([]);

/** A charm resource that has been given a file. */
export const charmResourceReport = z.object({
  name: z.string(),
  origin: z.enum(['upload', 'charmhub']),
  revision: charmRevision.optional(),
  sha256,
  size: z.int(),
  user: z.string(),
  attachedAt: timestamp,
});
export type CharmResourceReport = z.infer<typeof charmResourceReport>;
