import * as z from 'zod';
import { formatBytes, LIMITS } from '../../limits.ts';
import { unitName } from '../../names.ts';
import { jsonBytes } from '../../text/exact-json.ts';
import { configValue, message, sha256, textMap, timestamp } from './common.ts';
import { logLevel } from './log.ts';
import { polledTask } from './polled-task.ts';
import { openedPorts } from './ports.ts';
import { secretWrites } from './secret.ts';
import { attachedStorage } from './storage.ts';

/** The agent picks a new `run` for each hook, and repeats it when it repeats a request. */
export const inRun = { unit: unitName, run: z.uuid() };

export const relationData = textMap(z.string());
export type RelationData = Record<string, string>;

export const settableStatus = z.enum(['maintenance', 'waiting', 'blocked', 'active']);
const reportedStatus = z.object({ status: z.string(), message: z.string() });

export const polledUnit = z.object({
  name: z.string(),
  /** Changes whenever a hook may have become due. */
  revision: z.string(),
  charm: z.object({ sha256, size: z.int() }),
  leader: z.boolean(),
  /** The ids of its storage, if it has any. The agent takes away any storage that no unit lists. */
  storage: z.array(z.string()).optional(),
  /** The run that the controller still waits for. Any other run of this unit was forced away. */
  run: z.string().optional(),
});
export type PolledUnit = z.infer<typeof polledUnit>;

const pollIdentity = { controllerUuid: z.string(), modelUuid: z.string(), machine: z.string() };
/** The volumes that the agent of an enrolled host is to delete. */
const discard = z.array(z.string().regex(/^\w[\w-]*$/)).optional();
const cursor = z.string().max(100_000).optional();

export const pollRequest = z.strictObject({ cursor, listening: z.boolean().optional() });

export const pollReply = z.discriminatedUnion('state', [
  z.object({
    state: z.literal('active'),
    ...pollIdentity,
    /** Send it with the next poll, which then costs less. */
    cursor: z.string(),
    pollInMs: z.number(),
    /** Leadership in this reply holds for this long from when the poll was sent. */
    leaseMs: z.number(),
    /** A WebSocket on which any message means "poll now". It may be relative to the API's address. */
    socketUrl: z.string().optional(),
    /** Every unit of the machine. One that is not listed has been removed, and never comes back. */
    units: z.array(polledUnit),
    /** The unfinished tasks of the machine and its units. One that is not listed is over. */
    tasks: z.array(polledTask),
    discard,
    /**
     * Set while the machine is being removed with `--keep-instance`: the agent then leaves a removed unit's workload
     * alone.
     */
    keepInstance: z.boolean().optional(),
  }),
  z.object({ state: z.literal('removed'), ...pollIdentity, keepInstance: z.boolean(), discard }),
]);
export type PollReply = z.infer<typeof pollReply>;

export const relationSnapshot = z.object({
  id: z.int(),
  endpoint: z.string(),
  peer: z.boolean(),
  /** Set in relation-broken too. In a peer relation, it is the unit's own application. */
  remoteApplication: z.string(),
  /** The model of the other side. Absent once the SAAS or consumer on that side has been removed. */
  modelUuid: z.string().optional(),
  /** What relation-list gives. */
  members: z.array(z.string()),
  /** In place of `members` in a large relation: the first and last of each range of consecutive unit numbers. */
  memberSpans: z.array(z.tuple([z.int(), z.int()])).optional(),
  /** Data by unit or application name. Whatever is missing here is read with `readRelationData`. */
  bags: z.record(z.string(), relationData),
  /** The subnets of `integrate --via`. */
  egress: z.array(z.string()).optional(),
});
export type RelationSnapshot = z.infer<typeof relationSnapshot>;

/** One hook to run, with all that its tools may read. */
export const hookSnapshot = z.object({
  /** The file name, such as `db-relation-joined`. */
  name: z.string(),
  relationId: z.int().optional(),
  remoteUnit: z.string().optional(),
  departingUnit: z.string().optional(),
  storageId: z.string().optional(),
  /** What a secret hook is about. Content is never in a snapshot. */
  secret: z
    .object({ uri: z.string(), label: z.string().optional(), revision: z.int().optional() })
    .optional(),
  /** Absent when the hook may run for ever. */
  timeoutMs: z.number().optional(),
  model: z.object({ name: z.string(), uuid: z.string() }),
  /** Of the charm that the unit runs, such as `ch:amd64/mysql-313`. */
  charmUrl: z.string(),
  principal: z.string().optional(),
  address: z.string(),
  publicAddress: z.string(),
  leader: z.boolean(),
  /** Every option that has a value or a default. */
  config: z.record(z.string(), configValue),
  /** The options that have no value and no default. */
  unsetOptions: z.array(z.string()),
  status: reportedStatus,
  /** Only for the leader, and only once a leader has set it. */
  applicationStatus: reportedStatus.optional(),
  /** What `juju-log` logs below this level is dropped. */
  logLevel,
  /** Variables for the hook that follow from its model and cloud. */
  environment: z.record(z.string(), z.string()),
  ports: openedPorts.optional(),
  relations: z.array(relationSnapshot),
  /** The endpoints and storage that the charm declares, so that tools can tell an unused name from an unknown one. */
  endpoints: z.array(z.string()),
  storageNames: z.array(z.string()),
  storage: z.array(attachedStorage),
  /** The mount points to unmount once the hook has succeeded. */
  unmount: z.array(z.string()).optional(),
});
export type HookSnapshot = z.infer<typeof hookSnapshot>;

/** The answer to a request for a unit's next hook. */
export const begunHook = z.object({
  hook: hookSnapshot.optional(),
  askAgainInMs: z.number().optional(),
  /** Send it with the hook's result, and the next hook costs less to begin. */
  cursor: z.string().optional(),
});
export type BegunHook = z.infer<typeof begunHook>;

/** Asks for the unit's next hook along with a result. `revision` is the unit's in the latest poll. */
export const nextRun = z.strictObject({
  run: inRun.run,
  charm: sha256.optional(),
  revision: z.string().max(100).optional(),
  cursor,
});

export const applicationStatusReport = reportedStatus.extend({ units: z.record(z.string(), reportedStatus) });

export const hookWrites = z.object({
  /** The whole new content of each bag that changed. */
  bags: z
    .array(
      z.object({ relationId: z.int().min(0), owner: z.enum(['unit', 'application']), data: relationData }),
    )
    .max(LIMITS.bagsPerHook),
  workloadVersion: message.optional(),
  secrets: secretWrites.optional(),
  /** All of the unit's open ports, if they changed. */
  ports: openedPorts.optional(),
  /** All of the unit's own state, if it changed. */
  state: textMap(z.string()).optional(),
  /** How many instances to add, by storage name. */
  addStorage: textMap(z.int().positive().max(LIMITS.storagePerUnit)).optional(),
});
export type HookWrites = z.infer<typeof hookWrites>;

export const hookResult = z.discriminatedUnion('outcome', [
  z.object({ outcome: z.literal('succeeded'), writes: hookWrites }),
  z.object({
    outcome: z.literal('failed'),
    exitCode: z.int().optional(),
    /** Why, when there is no exit code: "killed by SIGKILL", "timed out after 5m". */
    cause: message.optional(),
    output: z.array(z.string().max(LIMITS.logLineLength)).max(LIMITS.failureOutputLines),
  }),
]);
export type HookResult = z.infer<typeof hookResult>;

export const logLine = z.object({
  time: timestamp,
  level: logLevel,
  /** Absent for the machine's own lines. */
  unit: unitName.optional(),
  /** The hook's name for its output, `juju-log` for that tool, or `agent`. */
  source: z.string().max(200),
  message: z.string().max(LIMITS.logLineLength),
});
export type LogLine = z.infer<typeof logLine>;

export const hookLog = z
  .array(logLine.omit({ unit: true }))
  .refine(
    (lines) => jsonBytes(lines) <= LIMITS.hookLogBytes,
    `at most ${formatBytes(LIMITS.hookLogBytes)} of log lines come with a result`,
  );
export type HookLog = z.infer<typeof hookLog>;
