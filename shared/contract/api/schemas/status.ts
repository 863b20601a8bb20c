import * as z from 'zod';
import { life, timestamp } from './common.ts';
import { exposedEndpoints } from './exposure.ts';
import { blocker, leftover } from './removal.ts';
import { storageKind } from './storage.ts';

// Juju's `status --format json` shape. Wisp adds `health`, `relations`, `blockers`, `leftovers` and a few fields.

export const statusInfo = z.object({
  current: z.string(),
  message: z.string().optional(),
  since: timestamp.optional(),
  /** Set only while the entity is dying. */
  life: life.optional(),
});
export type StatusInfo = z.infer<typeof statusInfo>;

export const machineStatus = z.object({
  'juju-status': statusInfo,
  'machine-status': statusInfo,
  /** Only while its firewall cannot be updated. */
  'modification-status': statusInfo.optional(),
  'instance-id': z.string(),
  base: z.object({ name: z.string(), channel: z.string() }).optional(),
  constraints: z.string().optional(),
  hardware: z.string().optional(),
  hostname: z.string().optional(),
  'dns-name': z.string().optional(),
  'ip-addresses': z.array(z.string()).optional(),
  /** `[user@]host[:port]`, of an enrolled host. */
  'ssh-login': z.string().optional(),
  'agent-pid': z.int().optional(),
  directory: z.string().optional(),
});
export type MachineStatus = z.infer<typeof machineStatus>;

const subordinateStatus = z.object({
  'workload-status': statusInfo,
  'juju-status': statusInfo,
  /** The charm that it runs, until it takes its application's. */
  'upgrading-from': z.string().optional(),
  leader: z.boolean().optional(),
  'open-ports': z.array(z.string()).optional(),
  'public-address': z.string().optional(),
});
export const unitStatus = subordinateStatus.extend({
  machine: z.string().optional(),
  /** On Kubernetes, in place of a machine: its pod's name and DNS name. */
  'provider-id': z.string().optional(),
  address: z.string().optional(),
  /** Why its pod cannot be made. */
  'provisioning-error': z.string().optional(),
  subordinates: z.record(z.string(), subordinateStatus).optional(),
});
export type UnitStatus = z.infer<typeof unitStatus>;

export const applicationStatus = z.object({
  charm: z.string(),
  'charm-origin': z.string(),
  'charm-name': z.string(),
  'charm-rev': z.int(),
  'charm-channel': z.string().optional(),
  base: machineStatus.shape.base,
  /** On Kubernetes, how many units it is to have. */
  scale: z.int().optional(),
  exposed: z.boolean(),
  'exposed-endpoints': exposedEndpoints.optional(),
  life: life.optional(),
  'application-status': statusInfo,
  relations: z
    .record(
      z.string(),
      z.array(z.object({ 'related-application': z.string(), interface: z.string(), scope: z.string() })),
    )
    .optional(),
  'subordinate-to': z.array(z.string()).optional(),
  units: z.record(z.string(), unitStatus).optional(),
  version: z.string().optional(),
});
export type ApplicationStatus = z.infer<typeof applicationStatus>;

export const relationStatus = z.object({
  id: z.int(),
  /** `application:endpoint`; a peer relation has the same one on both sides. */
  provider: z.string(),
  requirer: z.string(),
  interface: z.string(),
  type: z.enum(['regular', 'peer', 'subordinate']),
  life,
  /** Only of a relation across models, while it is `joining`, `suspended` or in `error`. */
  status: z.string().optional(),
  message: z.string().optional(),
});
export type RelationStatus = z.infer<typeof relationStatus>;

export const storageStatus = z.object({
  kind: storageKind,
  pool: z.string().optional(),
  life,
  status: statusInfo,
  persistent: z.boolean(),
  location: z.string().optional(),
  'size-mib': z.number().optional(),
  attachments: z
    .object({
      units: z.record(
        z.string(),
        z.object({ machine: z.string().optional(), location: z.string().optional(), life }),
      ),
    })
    .optional(),
});
export type StorageStatus = z.infer<typeof storageStatus>;

const offeredEndpoints = z.record(z.string(), z.object({ interface: z.string(), role: z.string() }));

export const saasStatus = z.object({
  /** `[controller:]owner/model.offer`, without the controller when the offer is on this one. */
  url: z.string(),
  'offer-uuid': z.string(),
  endpoints: offeredEndpoints,
  life: life.optional(),
  /** The offered application's status, or `unknown`, `error` or `terminated`. */
  'application-status': statusInfo,
  relations: z.record(z.string(), z.array(z.string())).optional(),
});
export type SaasStatus = z.infer<typeof saasStatus>;

export const offerStatus = z.object({
  application: z.string(),
  charm: z.string(),
  life: life.optional(),
  /** How many relations the offer has, and how many of them are neither suspended, dying nor of a stale consumer. */
  'total-connected-count': z.int(),
  'active-connected-count': z.int(),
  'stale-consumer-count': z.int().optional(),
  endpoints: offeredEndpoints,
});
export type OfferStatus = z.infer<typeof offerStatus>;

export const leftoverStatus = leftover
  .pick({ kind: true, owner: true, cloud: true, goal: true, location: true })
  .extend({ status: statusInfo });
export type LeftoverStatus = z.infer<typeof leftoverStatus>;

export const troubles = z
  .array(z.string())
  .optional()
  .describe("What is wrong with the controller's own host, such as a full disk. Absent when nothing is.");

const health = z.object({
  level: z
    .enum(['fault', 'blocked', 'leaving', 'busy', 'unknown', 'ok'])
    .describe('Worst first. `fault` and `blocked` need an operator.'),
  current: z.string().describe('A word for people, such as "error" or "empty".'),
  message: z.string().optional(),
});

const healthReport = health.extend({
  problems: z
    .array(health.extend({ kind: z.string(), id: z.string().optional() }))
    .describe('What needs an operator, worst first.'),
  'problems-omitted': z.int().optional(),
});
export type HealthReport = z.infer<typeof healthReport>;

export const modelStatus = z.object({
  model: z.object({
    name: z.string(),
    type: z.enum(['iaas', 'caas']),
    cloud: z.string(),
    region: z.string().optional(),
    version: z.string(),
    'model-status': statusInfo,
    /** Set once its destroy is past its deadline. */
    'deadline-passed': z.boolean().optional(),
    /** Why the model's own cloud resource, such as a namespace, cannot be made. */
    'provisioning-error': z.string().optional(),
  }),
  /** The health of the whole model. Every page has it. */
  health: healthReport,
  machines: z.record(z.string(), machineStatus),
  applications: z.record(z.string(), applicationStatus),
  'application-endpoints': z.record(z.string(), saasStatus).optional(),
  offers: z.record(z.string(), offerStatus).optional(),
  relations: z.array(relationStatus),
  storage: z.object({ storage: z.record(z.string(), storageStatus) }).optional(),
  blockers: z.array(blocker),
  'blockers-omitted': z.int().optional(),
  leftovers: z.record(z.string(), leftoverStatus).optional(),
  controller: z.object({ timestamp, troubles }),
});
export type ModelStatus = z.infer<typeof modelStatus>;
/** A status document without the verdict that is derived from the rest of it. */
export type StatusFacts = Omit<ModelStatus, 'health'>;

export const statusLogEntry = z.object({
  type: z.enum(['workload', 'juju-unit']),
  status: z.string(),
  message: z.string(),
  since: timestamp,
});
export type StatusLogEntry = z.infer<typeof statusLogEntry>;
