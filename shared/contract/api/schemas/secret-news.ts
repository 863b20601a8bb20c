import * as z from 'zod';
import { LIMITS } from '../../limits.ts';
import { revisionNumber, secretContent, secretId } from './secret.ts';

export const SECRETS_PER_EXCHANGE = 10;

/** What one side of a relation across models tells the other about the secrets that they share. */
export const secretNews = z.object({
  /**
   * The sender's copies of the other side's secrets, each with the oldest revision that the sender's units still need.
   */
  copies: z
    .array(z.object({ id: secretId, version: revisionNumber, needs: revisionNumber }))
    .max(LIMITS.secretsPerHolder),
  /** The sender's own secrets that the other side has been granted, and lacks this version of. */
  shared: z
    .array(
      z.object({
        id: secretId,
        source: z.uuid(),
        version: revisionNumber,
        revisions: z.array(revisionNumber).min(1).max(LIMITS.revisionsPerSecret),
        /** The content of the last revision. */
        content: secretContent,
        /** The numbers of the units that may read it. Absent when all may. */
        units: z.array(z.int().min(0)).max(LIMITS.grantsPerSecret).optional(),
      }),
    )
    .max(SECRETS_PER_EXCHANGE),
  /** Copies that the other side must drop, unless it has had a later version since. */
  withdrawn: z.array(z.object({ id: secretId, version: revisionNumber })).max(SECRETS_PER_EXCHANGE),
});
export type SecretNews = z.infer<typeof secretNews>;
