import * as z from 'zod';
import {
  type CharmResource,
  charmResource,
  charmResourceFilename,
  charmResourceName,
} from '../../shared/contract/api/schemas/charm-resource.ts';

const declaration = z
  .object({
    type: charmResource.shape.type.nullish(),
    filename: charmResourceFilename.nullish(),
    description: z.string().nullish(),
  })
  .refine(({ type, filename }) => type === 'oci-image' || filename, 'a file resource needs a "filename"');

/** The `resources` of metadata.yaml. */
export const declaredCharmResources = z
  .record(charmResourceName, declaration)
  .transform((declared): CharmResource[] =>
    Object.entries(declared).map(([name, { type, filename, description }]) => ({
      name,
      type: type ?? 'file',
      ...(filename && { filename }),
      ...(description && { description }),
    })),
  );
