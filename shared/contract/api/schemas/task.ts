import * as z from 'zod';
import { formatBytes, LIMITS } from '../../limits.ts';
import { isMapping, own } from '../../lists.ts';
import { applicationName, unitName } from '../../names.ts';
import { jsonBytes } from '../../text/exact-json.ts';
import { message, textMap, timestamp } from './common.ts';

export const TASK_STATUSES = [
  'pending',
  'running',
  'aborting',
  'completed',
  'failed',
  'cancelled',
  'aborted',
] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

export function isFinished(status: TaskStatus): boolean {
  return status !== 'pending' && status !== 'running' && status !== 'aborting';
}

/** Operations and tasks are numbered from one sequence in each model. */
export const taskId = z.coerce.number().int().min(1).max(1e14);

export const unitOrLeader = z
  .string()
  .refine(
    (name) =>
      (name.endsWith('/leader') ? applicationName : unitName).safeParse(name.replace(/\/leader$/, ''))
        .success,
    {
      error: ({ input }) =>
        `${JSON.stringify(input)} is not a valid unit name (such as mysql/0 or mysql/leader)`,
    },
  );

export type Values = Record<string, unknown>;

/** Sets `a.b.c`. Whatever is in the way and is not a mapping is replaced, as in Juju. */
export function withValueAt(values: Values, [key = '', ...rest]: string[], value: unknown): Values {
  const inner = own(values, key);
  const placed = rest.length === 0 ? value : withValueAt(isMapping(inner) ? inner : {}, rest, value);
  return { ...values, [key]: placed };
}

const values = textMap(z.unknown());

function atMost(bytes: number, lead: string): [(value: unknown) => boolean, string] {
  return [(value) => jsonBytes(value) <= bytes, `${lead} at most ${formatBytes(bytes)}`];
}

export const taskParameters = values.refine(...atMost(LIMITS.taskInputBytes, 'parameters take'));
export const taskCommand = z
  .string()
  .min(1, 'the command is empty')
  .refine((text) => !text.includes('\0'), 'a command cannot hold a NUL character')
  .refine(...atMost(LIMITS.taskInputBytes, 'a command takes'));

const timing = { enqueuedAt: timestamp, startedAt: timestamp.optional(), completedAt: timestamp.optional() };

export const taskSummary = z.object({
  id: z.int(),
  /** A unit's name or a machine's id. */
  receiver: z.string(),
  status: z.enum(TASK_STATUSES),
  ...timing,
});
export type TaskSummary = z.infer<typeof taskSummary>;

export const operationSummary = z.object({
  id: z.int(),
  action: z.string(),
  user: z.string(),
  status: z.enum(TASK_STATUSES),
  ...timing,
  tasks: z.array(taskSummary),
});
export type OperationSummary = z.infer<typeof operationSummary>;

const printed = z.string().refine(...atMost(LIMITS.taskOutputBytes, "a task's output takes"));
const encoding = z.literal('base64').optional().describe('Set when the output is not UTF-8 text.');

export const taskOutput = z.object({
  /** Absent when it was killed or could not be started. */
  exitCode: z.int().optional(),
  stdout: printed,
  stdoutEncoding: encoding,
  stderr: printed,
  stderrEncoding: encoding,
  /** What `action-set` was given. */
  results: values.refine(...atMost(LIMITS.taskResultBytes, 'results take')),
});
export type TaskOutput = z.infer<typeof taskOutput>;

export const taskLogEntry = z.object({ time: timestamp, message });

export const taskReport = taskSummary.extend({
  operation: z.int(),
  action: z.string(),
  parameters: values,
  message: z.string().optional(),
  log: z.array(taskLogEntry.extend({ number: z.int() })),
  output: taskOutput.optional(),
});
export type TaskReport = z.infer<typeof taskReport>;

/** What an agent is to run. */
export const taskOrder = z.object({
  id: z.int(),
  action: z.string(),
  parameters: values,
  /** A shell command, in place of the charm's own code. */
  command: z.string().optional(),
  /** For a command on a machine itself. One on a unit has its hook's. */
  environment: z.record(z.string(), z.string()).optional(),
  timeoutMs: z.number().optional(),
});
export type TaskOrder = z.infer<typeof taskOrder>;
