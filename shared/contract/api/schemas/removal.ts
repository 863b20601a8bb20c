import * as z from 'zod';
import { timestamp } from './common.ts';

export const entityKind = z.enum([
  'model',
  'application',
  'unit',
  'relation',
  'machine',
  'storage',
  'saas',
  'offer',
]);
export type EntityKind = z.infer<typeof entityKind>;

/** Names one thing in a model. A relation's `id` is its number. */
export const entity = z.object({
  kind: entityKind,
  id: z.string(),
  pod: z.string().optional().describe('On Kubernetes a machine is a pod, and people know it by this name.'),
});
export type Entity = z.infer<typeof entity>;

/** Reasons that only lead on to other blockers. */
export const WAITING_REASONS = ['waiting'] as const;
export const ROOT_REASONS = [
  'hook-failed',
  'hook-running',
  'task-running',
  'hooks-pending',
  'agent-lost',
  'agent-failed',
  'cloud-deleting',
  'cloud-error',
  'remote-pending',
  'remote-error',
] as const;
export type BlockerReason = (typeof WAITING_REASONS)[number] | (typeof ROOT_REASONS)[number];

/** Field names are kebab-case because blockers also appear in Juju's status document. */
export const blocker = z.object({
  entity,
  reason: z
    .string()
    .describe(`A stable code: ${[...WAITING_REASONS, ...ROOT_REASONS].join(', ')}. More may be added.`),
  message: z.string(),
  since: timestamp,
  remedy: z
    .string()
    .optional()
    .describe('What gets past it and skips no hook, in words. Show it before the commands.'),
  commands: z
    .array(z.string())
    .describe('Commands that each get past it, gentlest first. Those with --force are last.'),
  hook: z.string().optional(),
  'exit-code': z.int().optional(),
  output: z
    .array(z.string())
    .optional()
    .describe("The last lines of the hook's latest failure, also while it runs again."),
  'next-retry': timestamp.optional(),
  'last-heard': timestamp.optional(),
  'forced-at': timestamp.optional().describe('When a forced removal stops waiting for it.'),
});
export type Blocker = z.infer<typeof blocker>;

export interface BlockerTree extends Blocker {
  causes: BlockerTree[];
  /** How many more causes there are than the tree has room for. */
  omitted?: number | undefined;
}
export const blockerTree: z.ZodType<BlockerTree> = blocker
  .extend({ causes: z.array(z.lazy(() => blockerTree)), omitted: z.int().optional() })
  .meta({ id: 'BlockerTree' });

/** The blockers that do more than wait for others, with faults first. */
export const rootCauses = z.object({ blockers: z.array(blocker), omitted: z.int() });
export type RootCauses = z.infer<typeof rootCauses>;

export const blockedBy = rootCauses
  .optional()
  .describe('The faults that already stand in its way, if it is not forced. Time alone may not clear them.');

export const storageChoice = z.enum(['destroy', 'release']);
export type StorageChoice = z.infer<typeof storageChoice>;

/** One thing that a removal takes with it. Storage is detached, released or destroyed, and the rest removed. */
export const effect = z.object({
  action: z.enum(['remove', 'detach', 'release', 'destroy']),
  entity,
  /** A relation's endpoints, or where the data of storage or of a kept machine is. */
  detail: z.string().optional(),
});
export type Effect = z.infer<typeof effect>;

export const removalPlan = z.object({
  effects: z.array(effect),
  omitted: z.int().describe('How many more effects there are than are listed.'),
});
export type RemovalPlan = z.infer<typeof removalPlan>;

export const leftover = z.object({
  id: z.string(),
  kind: z.string().describe('What the cloud calls it, such as "machine" or "volume".'),
  cloud: z.string(),
  model: z.string(),
  modelUuid: z.string(),
  owner: entity,
  /** Whether it is to be deleted, or to be released with its data. */
  goal: z.enum(['delete', 'release']),
  location: z.string().describe('Where it is or, if its creation never answered, where it would be.'),
  since: timestamp,
  attempts: z.int(),
  lastError: z.string().optional(),
  heldBy: z
    .string()
    .optional()
    .describe('What keeps it from being confirmed gone. Set whenever `lastError` is not.'),
  strippable: z.boolean().optional().describe('Set if its cloud has finalizers, which a retry can strip.'),
  nextRetry: timestamp.optional(),
});
export type Leftover = z.infer<typeof leftover>;

export const destruction = z.object({
  model: z.string(),
  modelUuid: z.string(),
  /** `blocked`: the deadline passed without force. The model stays dying and finishes once its blockers clear. */
  state: z.enum(['running', 'blocked', 'removed']),
  phase: z.enum(['hooks', 'cloud', 'purge', 'done']),
  attempt: z.int(),
  requestedBy: z.string(),
  startedAt: timestamp,
  deadline: timestamp,
  force: z.boolean(),
  /** When hooks stop being waited for. */
  forceAt: timestamp.optional(),
  storage: storageChoice.optional(),
  endedAt: timestamp.optional(),
  remaining: z.object({
    applications: z.int(),
    units: z.int(),
    relations: z.int(),
    machines: z.int(),
    pods: z.int().optional(),
    storage: z.int(),
    saas: z.int(),
    offers: z.int(),
  }),
  causes: rootCauses,
  /** What was not confirmed gone when the model was removed; `leftovers` may list only the first of them. */
  leftoverCount: z.int(),
  leftovers: z.array(leftover),
  released: z.array(z.object({ storage: z.string(), location: z.string() })),
});
export type Destruction = z.infer<typeof destruction>;

export const EVENT_TYPES = [
  'removal-requested',
  'removal-blocked',
  'hooks-skipped',
  'released',
  'destroyed',
  'removed',
  'left-over',
  'leftover-cleared',
  'leftover-forgotten',
  'finalizers-stripped',
  'saas-error',
  'saas-recovered',
  'saas-terminated',
] as const;

export const auditEvent = z.object({
  time: timestamp,
  type: z.string().describe(`One of ${EVENT_TYPES.join(', ')}. More may be added.`),
  model: z.string(),
  modelUuid: z.string(),
  entity,
  /** Who asked. */
  user: z.string(),
  /** The flags that were asked with, as typed on a command line. */
  flags: z.array(z.string()),
  message: z.string(),
  skippedHooks: z.array(z.string()).optional(),
});
export type AuditEvent = z.infer<typeof auditEvent>;
