import { EXEC_ACTION } from '../../shared/contract/api/schemas/polled-task.ts';
import {
  isFinished,
  type OperationSummary,
  type TaskReport,
  type TaskSummary,
  type Values,
} from '../../shared/contract/api/schemas/task.ts';
import { decodeBytes, showBytes } from '../../shared/contract/text/bytes.ts';
import { listed } from '../../shared/contract/text/words.ts';
import { toYaml } from '../output/format.ts';
import { table } from '../output/table.ts';
import { formatTime } from '../output/words.ts';

// Juju's documents for tasks and operations, and their plain forms.

/** As Go prints a time. */
function goTime(timestamp: string): string {
  return `${timestamp.slice(0, 10)} ${timestamp.slice(11, 19)} +0000 UTC`;
}

function timing({ enqueuedAt, startedAt, completedAt }: TaskSummary | OperationSummary): Values {
  return {
    enqueued: goTime(enqueuedAt),
    started: startedAt && goTime(startedAt),
    completed: completedAt && goTime(completedAt),
  };
}

export function describeReceiver({ receiver }: Pick<TaskSummary, 'receiver'>): string {
  return `${receiverKind(receiver)} ${receiver}`;
}

export function receiverKind(receiver: string): string {
  return receiver.includes('/') ? 'unit' : 'machine';
}

function outcome(task: TaskReport): Values {
  const { output } = task;
  return {
    status: task.status,
    message: task.message,
    log: task.log.length > 0 ? task.log.map(({ time, message }) => `${goTime(time)} ${message}`) : undefined,
    results: output && {
      ...output.results,
      'return-code': output.exitCode,
      stdout: output.stdout || undefined,
      'stdout-encoding': output.stdoutEncoding,
      stderr: output.stderr || undefined,
      'stderr-encoding': output.stderrEncoding,
    },
    timing: timing(task),
  };
}

export function taskDocument(task: TaskReport): Values {
  return { id: String(task.id), [receiverKind(task.receiver)]: task.receiver, ...outcome(task) };
}

function summaryOf({ action, tasks }: OperationSummary): string {
  return `${action} run on ${listed(tasks.map(describeReceiver))}`;
}

export function operationDocument(operation: OperationSummary, tasks: TaskReport[]): Values {
  return {
    summary: summaryOf(operation),
    status: operation.status,
    user: operation.user,
    action: { name: operation.action, parameters: tasks[0]?.parameters ?? {} },
    timing: timing(operation),
    tasks: Object.fromEntries(
      operation.tasks.map((summary) => {
        const task = tasks.find(({ id }) => id === summary.id);
        const known = task ? outcome(task) : { status: summary.status, timing: timing(summary) };
        return [summary.id, { host: summary.receiver, ...known }];
      }),
    ),
  };
}

export function operationsTable(operations: OperationSummary[]): string[] {
  return table(
    ['ID', 'Status', 'Started', 'Finished', 'Task IDs', 'Summary'],
    operations.map((operation) => {
      const { id, status, startedAt, completedAt, tasks } = operation;
      const ids = tasks.slice(0, 5).map((task) => task.id);
      const times = [startedAt, completedAt].map((time) => time && formatTime(time));
      return [id, status, ...times, `${ids}${tasks.length > ids.length ? '...' : ''}`, summaryOf(operation)];
    }),
  );
}

function readable(printed = '', encoding?: 'base64'): string {
  return encoding ? showBytes(decodeBytes(Buffer.from(printed, encoding))) : printed;
}

/** An action's results and then what it printed, or only what a command printed. */
export async function plainText(task: TaskReport): Promise<string> {
  const { id, status, message, output } = task;
  const ending = `${status}${message ? `: ${message}` : ''}`;
  const headline = isFinished(status) && task.action !== EXEC_ACTION ? `Action id ${id}` : `Task ${id}`;
  const parts = [
    status === 'completed' ? '' : `${headline} ${ending}`,
    output && Object.keys(output.results).length > 0 ? await toYaml(output.results) : '',
    readable(output?.stdout, output?.stdoutEncoding),
    readable(output?.stderr, output?.stderrEncoding),
  ];
  return parts.map((part) => part.replaceAll('\r\n', '\n').replace(/([^\n])$/, '$1\n')).join('');
}
