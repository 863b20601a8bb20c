import * as z from 'zod';
import { applicationName, baseName } from '../../names.ts';
import type { Route } from '../route.ts';
import { charmDescription } from '../schemas/charm.ts';
import {
  charmResourceFilename,
  charmResourceReport,
  charmResourceUploads,
} from '../schemas/charm-resource.ts';
import { configValue, inModel, sha256, textMap } from '../schemas/common.ts';
import { inRun } from '../schemas/hook.ts';
import { charmOrigin, charmRevision } from '../schemas/origin.ts';
import { storageRequest } from './application.ts';

const charmReport = z.object({
  name: z.string(),
  /** The revision on Charmhub or, for a local charm, the number of refreshes from local charms. */
  revision: charmRevision,
  sha256,
  origin: charmOrigin,
  base: z.string().optional(),
  description: charmDescription,
  resources: z.array(charmResourceReport),
});
export type CharmReport = z.infer<typeof charmReport>;

const unitGroup = z.object({
  outcome: z
    .string()
    .describe(
      '`held-by-error`: they keep their charm until their hook passes or is resolved. `forced`: they retry their failed ' +
        'hook with this charm. `still-in-error`: they had this charm already. `agent-lost`, `dying`. More may be added.',
    ),
  count: z.int(),
  units: z.array(z.string()).describe('The first of them.'),
});
export type UnitGroup = z.infer<typeof unitGroup>;

export const charmRoutes = {
  getCharm: {
    method: 'GET',
    path: '/v1/models/{model}/applications/{application}/charm',
    access: 'read',
    action: 'read the charm',
    input: z.strictObject({ ...inModel, application: applicationName }),
    output: charmReport,
  },
  refresh: {
    method: 'POST',
    path: '/v1/models/{model}/applications/{application}/refreshes',
    access: 'write',
    action: 'refresh',
    description:
      "Changes an application's charm, its resources or both, and all of it or nothing. Each unit then runs " +
      '`upgrade-charm` and `config-changed`. What is left out stays as it is.',
    input: z.strictObject({
      ...inModel,
      application: applicationName,
      charm: z
        .strictObject({ upload: z.uuid(), description: charmDescription, origin: charmOrigin })
        .optional(),
      /** A new Charmhub channel to follow, when the charm itself is not replaced. */
      channel: z.string().min(1).max(200).optional(),
      resources: charmResourceUploads,
      config: textMap(configValue).default({}),
      /** Options to reset to their defaults. */
      reset: z.array(z.string()).default([]),
      /** For the machines that are added later. */
      base: baseName.optional(),
      /** For the units that are added later, and for storage that is new in the charm. */
      storage: z.array(storageRequest).default([]),
      /** Takes an LXD profile that Juju takes only with `--force`. */
      force: z.boolean().optional(),
      /** Only for controller admins; see `setTrust`. */
      trust: z.boolean().optional(),
      /** Units in error take the charm at once, and retry their failed hook with it. */
      forceUnits: z.boolean().default(false),
    }),
    output: z.object({
      revision: charmRevision,
      /** Options whose values were dropped, because the charm no longer takes them. */
      droppedOptions: z.array(z.string()),
      changed: z
        .array(z.string())
        .describe('Which of channel, base, storage, options and trust are now different.'),
      units: z.array(unitGroup).describe('The units that do not simply follow.'),
    }),
  },
} as const satisfies Record<string, Route>;

export const charmResourceAgentRoutes = {
  resourceUrl: {
    method: 'GET',
    path: '/v1/agent/runs/{run}/resource',
    access: 'agent',
    action: 'fetch resource',
    description: 'Gives no `file` for a resource that the charm does not declare, or that has none yet.',
    input: z.strictObject({ ...inRun, name: z.string().min(1).max(200) }),
    output: z.object({
      file: z.object({ url: z.string(), filename: charmResourceFilename, sha256, size: z.int() }).optional(),
    }),
  },
} as const satisfies Record<string, Route>;
