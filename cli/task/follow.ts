import { type Command, Option } from 'commander';
import pMap from 'p-map';
import type { Enqueued } from '../../shared/contract/api/routes/task.ts';
import {
  isFinished,
  type OperationSummary,
  type TaskReport,
} from '../../shared/contract/api/schemas/task.ts';
import { causeOf, hasCode } from '../../shared/contract/errors.ts';
import { formatDuration } from '../../shared/contract/text/duration.ts';
import { counted, listed } from '../../shared/contract/text/words.ts';
import { withDeadline } from '../../shared/contract/timing.ts';
import type { ModelConnection } from '../connection.ts';
import { CommandError, hintOf } from '../errors.ts';
import { duration } from '../input/values.ts';
import { type DataFormat, formatOption, printData } from '../output/format.ts';
import { print, printError, printText } from '../output/print.ts';
import { interruptible, poll } from '../waiting.ts';
import { describeReceiver, plainText, taskDocument } from './views.ts';

export interface TaskOptions {
  format: 'plain' | DataFormat;
  background?: true;
  wait?: number;
}

export function plainFormatOption(): Option {
  return formatOption(['plain', 'json', 'yaml']);
}

/** As in Juju, a negative duration waits for ever. */
export function waitOption(description: string): Option {
  return new Option('--wait <duration>', description).argParser((text) =>
    text.startsWith('-') && duration(text.slice(1)) > 0 ? Infinity : duration(text.replace(/^-/, '')),
  );
}

export function addTaskOptions(command: Command, waitDescription: string): Command {
  return command
    .addOption(plainFormatOption())
    .addOption(waitOption(waitDescription).conflicts('background'))
    .option('--background', 'print the ids of the tasks, and do not wait');
}

/**
 * Scripts written for Juju take "task failed" with no output to mean that the unit, the action or a parameter
 * is wrong.
 */
export function asFailedStart(error: unknown): never {
  if (!hasCode(error, 'not-found') && !hasCode(error, 'invalid-request')) throw error;
  throw new CommandError(`task failed to start: ${causeOf(error)}`, hintOf(error));
}

function taskCommand({ prefix, model }: ModelConnection, name: string, ...ids: number[]): string {
  return `"wisp ${name} -m ${prefix}${model} ${ids.join(' ')}"`;
}

export function readTasks(
  { client, model }: ModelConnection,
  tasks: { id: number }[],
): Promise<TaskReport[]> {
  return pMap(tasks, ({ id }) => client.call('showTask', { model, task: id }), { concurrency: 8 });
}

/** Throws if the time runs out or the user interrupts. Neither ends the tasks. */
export function untilFinished<Reading extends TaskReport | OperationSummary>(
  connection: ModelConnection,
  read: () => Promise<Reading>,
  waitMs: number,
): Promise<Reading> {
  return interruptible(async (signal) => {
    for await (const reading of poll(read, withDeadline(signal, waitMs))) {
      if (isFinished(reading.status)) return reading;
    }
    const last: Reading = await read();
    if (isFinished(last.status)) return last;
    const cause = signal.aborted ? 'stopped' : `timed out after ${formatDuration(waitMs)}`;
    throw unfinishedError(connection, last, cause);
  });
}

/** Reads a task, and prints each entry of its log once. */
export function taskReader({ client, model }: ModelConnection, task: number): () => Promise<TaskReport> {
  let printed = -1;
  return async () => {
    const report = await client.call('showTask', { model, task });
    for (const { number, time, message } of report.log.filter((entry) => entry.number > printed)) {
      printError(`${time.slice(11, 19)} ${message}`.split('\n'));
      printed = number;
    }
    return report;
  };
}

function unfinishedError(
  connection: ModelConnection,
  reading: TaskReport | OperationSummary,
  cause: string,
): CommandError {
  const tasks = 'tasks' in reading ? reading.tasks : [reading];
  const unfinished = tasks.filter(({ status }) => !isFinished(status));
  const ids = unfinished.slice(0, 10).map(({ id }) => id);
  return new CommandError(
    `${cause} waiting for results from: ${listed(unfinished.map(describeReceiver))}`,
    `Follow it with ${taskCommand(connection, 'show-task --watch', ...ids.slice(0, 1))}, or end it with ${taskCommand(connection, 'cancel-task', ...ids)}.`,
  );
}

/** Waits for the tasks, prints their results, and throws unless all succeeded. */
export async function followOperation(
  connection: ModelConnection,
  { operation, tasks }: Enqueued,
  { format, background }: TaskOptions,
  waitMs: number,
): Promise<void> {
  if (background) return printScheduled(connection, { operation, tasks }, format);
  const { client, model } = connection;
  const only = tasks.length === 1 ? tasks[0] : undefined;
  const reading = await untilFinished<TaskReport | OperationSummary>(
    connection,
    only ? taskReader(connection, only.id) : () => client.call('showOperation', { model, operation }),
    waitMs,
  );
  const reports = 'tasks' in reading ? await readTasks(connection, tasks) : [reading];
  await printTasks(reports, format);
  const failed = reports.filter(({ status, output }) => status !== 'completed' || output?.exitCode !== 0);
  if (failed.length === 0) return;
  throw new CommandError(
    [`the following ${failed.length === 1 ? 'task' : 'tasks'} failed:`, ...failed.map(failureLine)].join(
      '\n',
    ),
    `Run ${taskCommand(connection, 'show-task', ...failed.slice(0, 1).map(({ id }) => id))} to see it again.`,
  );
}

function failureLine(task: TaskReport): string {
  const { id, status, message, output } = task;
  const how =
    output?.exitCode === undefined ? `: ${message ?? status}` : ` with return code ${output.exitCode}`;
  return `- id "${id}" on ${describeReceiver(task)}${how}`;
}

export async function printTasks(tasks: TaskReport[], format: TaskOptions['format']): Promise<void> {
  if (format !== 'plain')
    return printData(format, Object.fromEntries(tasks.map((task) => [task.receiver, taskDocument(task)])));
  for (const task of tasks) {
    const text = await plainText(task);
    if (tasks.length > 1) printText(`${task.receiver}:\n${text}\n`);
    else if (text !== '') printText(text);
  }
}

async function printScheduled(
  connection: ModelConnection,
  { operation, tasks }: Enqueued,
  format: TaskOptions['format'],
): Promise<void> {
  const ids = Object.fromEntries(tasks.map(({ id, receiver }) => [receiver, { id: String(id) }]));
  const which = tasks.length === 1 ? `task ${tasks[0]?.id}` : counted(tasks.length, 'task');
  (format === 'plain' ? print : printError)([
    `Scheduled operation ${operation} with ${which}`,
    `Check on it with ${taskCommand(connection, 'show-operation', operation)}.`,
  ]);
  if (format !== 'plain' || tasks.length > 1) await printData(format === 'plain' ? 'yaml' : format, ids);
}
