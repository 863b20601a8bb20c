import * as z from 'zod';
import { formatBytes, LIMITS } from '../../limits.ts';
import { jsonBytes } from '../../text/exact-json.ts';
import { cloudCapabilities } from './cloud.ts';
import { life, textMap } from './common.ts';
import { exposedEndpoints } from './exposure.ts';
import { offerEndpoint } from './offer.ts';

export const annotations = textMap(z.string()).refine(
  (values) => jsonBytes(values) <= LIMITS.annotationBytes,
  `annotations are at most ${formatBytes(LIMITS.annotationBytes)}`,
);

export const annotated = z.enum(['application', 'machine']);
export type Annotated = z.infer<typeof annotated>;

const machineLayout = z.object({ life, constraints: z.string(), base: z.string().optional() });

const applicationLayout = machineLayout.extend({
  units: z
    .array(z.object({ name: z.string(), machine: z.string().optional() }))
    .describe(
      'Oldest first, without subordinates and dying units. One that is still being made has no machine.',
    ),
  storage: z.array(
    z.object({
      name: z.string(),
      pool: z.string().optional(),
      count: z.int(),
      sizeMib: z.number().optional(),
    }),
  ),
  trust: z.boolean(),
  exposed: exposedEndpoints,
});
export type ApplicationLayout = z.infer<typeof applicationLayout>;

/** What has been asked of a model, as opposed to its status, which says how that is going. */
export const modelLayout = z.object({
  cloudType: z.string(),
  capabilities: cloudCapabilities,
  applications: z.record(z.string(), applicationLayout),
  nextUnits: z
    .record(z.string(), z.int())
    .describe("The number of the next unit of each name that an application has had. Any other name's is 0."),
  machines: z.record(z.string(), machineLayout),
  relations: z
    .array(z.object({ life, provider: z.string(), requirer: z.string(), consumer: z.boolean() }))
    .describe(
      'Without peer relations. `consumer` marks one that another model made to an offer of this one.',
    ),
  saas: z.record(
    z.string(),
    z.object({
      life,
      terminated: z.boolean(),
      url: z.string(),
      offerUuid: z.string(),
      endpoints: z.array(offerEndpoint),
    }),
  ),
  offers: z.record(z.string(), z.object({ life, application: z.string(), endpoints: z.array(z.string()) })),
});
export type ModelLayout = z.infer<typeof modelLayout>;
