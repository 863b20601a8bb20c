import * as z from 'zod';

export const charmRevision = z.int().min(0).max(1_000_000_000);

const charmhubOrigin = z.object({
  source: z.literal('charmhub'),
  /** Its name on Charmhub, which need not be the one in its metadata. */
  name: z.string().min(1).max(200),
  /** The channel that a refresh follows, such as `latest/stable`. */
  channel: z.string().min(1).max(200),
  revision: charmRevision,
  architecture: z.string().min(1).max(20),
});

/** Where a charm came from. */
export const charmOrigin = z.discriminatedUnion('source', [
  z.object({ source: z.literal('local') }),
  charmhubOrigin,
]);
export type CharmOrigin = z.infer<typeof charmOrigin>;
