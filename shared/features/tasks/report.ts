import type { Page } from '../../contract/api/schemas/common.ts';
import {
  isFinished,
  type OperationSummary,
  type TaskReport,
  type TaskStatus,
  type TaskSummary,
} from '../../contract/api/schemas/task.ts';
import { WispError } from '../../contract/errors.ts';
import { LIMITS } from '../../contract/limits.ts';
import { isoTime } from '../../contract/text/words.ts';
import { Change } from '../../kernel/change.ts';
import type { Context } from '../../kernel/context.ts';
import { sortableTime } from '../../kernel/store/collection.ts';
import { type PageRequest, readOne, readPage } from '../../kernel/store/reading.ts';
import type { Model } from '../../records/entities/model.ts';
import {
  type Operation,
  operations,
  type TaskProgress,
  taskLogs,
  taskOutputs,
  taskProgress,
  tasksOf,
} from '../../records/entities/task.ts';
import { isUnit, receiverKey } from './queue.ts';

export interface FoundTask {
  id: number;
  receiver: string;
  operation: Operation;
}

/** An operation's status is the first of these that any of its tasks has. */
const PRECEDENCE: TaskStatus[] = ['running', 'aborting', 'pending', 'failed', 'aborted', 'cancelled'];

function unknown(model: Model, kind: string, id: number): WispError {
  const hint = `Run "wisp operations -m ${model.name}" to list the operations and their tasks.`;
  return new WispError('not-found', `${kind} ${id} not found in model "${model.name}"`, hint);
}

/** A task belongs to the nearest operation with a lower number. */
export async function requireTask({ store }: Context, model: Model, id: number): Promise<FoundTask> {
  const nearest = { cursor: sortableTime(id), limit: 1 };
  const [operation] = (await readPage(store, operations.range(model.uuid), nearest, true)).items;
  const receiver = operation?.receivers[id - operation.id - 1];
  if (!operation || operation.pruned || receiver === undefined) throw unknown(model, 'task', id);
  return { id, receiver, operation };
}

/** A task ends when its unit or machine is removed. That is derived here, so no removal writes or waits for tasks. */
export async function readProgress(
  reading: Change,
  model: string,
  { id, receiver, operation }: FoundTask,
): Promise<TaskProgress> {
  const key = taskProgress.key(model, id);
  const progress = (await reading.get(key)) ?? { status: 'pending' };
  if (isFinished(progress.status)) return progress;
  const record = await reading.get(receiverKey(model, receiver));
  const onItsWay = id > operation.id + operation.delivered;
  if (record && (onItsWay || record.tasks?.some((task) => task.id === id))) return progress;
  // The task may have finished between the two reads.
  const last = await readOne(reading.context.store, key);
  if (last && isFinished(last.status)) return last;
  const message = `${isUnit(receiver) ? 'unit' : 'machine'} removed`;
  return { ...last, status: last ? 'aborted' : 'cancelled', message };
}

export function summarizeTask({ id, receiver, operation }: FoundTask, progress: TaskProgress): TaskSummary {
  return {
    id,
    receiver,
    status: progress.status,
    enqueuedAt: isoTime(operation.enqueuedAt),
    startedAt: isoTime(progress.startedAt),
    completedAt: isoTime(progress.completedAt),
  };
}

export async function reportTask(context: Context, model: Model, task: FoundTask): Promise<TaskReport> {
  const reading = new Change(context);
  // Read first, so that a task that looks finished comes with all of its output.
  const progress = await readProgress(reading, model.uuid, task);
  const [log = [], output] = await Promise.all([
    reading.get(taskLogs.key(model.uuid, task.id)),
    reading.get(taskOutputs.key(model.uuid, task.id)),
  ]);
  const { id: operation, action, parameters, command } = task.operation;
  return {
    ...summarizeTask(task, progress),
    operation,
    action,
    parameters: command === undefined ? parameters : { command },
    message: progress.message,
    log,
    output,
  };
}

export async function summarize(
  reading: Change,
  model: string,
  operation: Operation,
): Promise<OperationSummary> {
  const tasks = await Promise.all(
    tasksOf(operation)
      .map((task) => ({ ...task, operation }))
      .map(async (task) => summarizeTask(task, await readProgress(reading, model, task))),
  );
  const statuses = new Set(tasks.map(({ status }) => status));
  const foremost = PRECEDENCE.find((status) => statuses.has(status)) ?? 'completed';
  const status = foremost === 'pending' && statuses.size > 1 ? 'running' : foremost;
  const times = (field: 'startedAt' | 'completedAt'): string[] =>
    tasks.flatMap((task) => task[field] ?? []).sort();
  return {
    id: operation.id,
    action: operation.action,
    user: operation.user,
    status,
    enqueuedAt: isoTime(operation.enqueuedAt),
    startedAt: times('startedAt')[0],
    completedAt: isFinished(status) ? times('completedAt').at(-1) : undefined,
    tasks,
  };
}

export async function showOperation(context: Context, model: Model, id: number): Promise<OperationSummary> {
  const operation = await readOne(context.store, operations.key(model.uuid, id));
  if (!operation || operation.pruned) throw unknown(model, 'operation', id);
  return summarize(new Change(context), model.uuid, operation);
}

/** A page ends early once it holds as many tasks as one operation may. */
export async function listOperations(
  context: Context,
  model: Model,
  request: PageRequest,
): Promise<Page<OperationSummary>> {
  const page = await readPage(context.store, operations.range(model.uuid), request, true);
  let tasks = 0;
  const fitting = page.items.filter(({ receivers }) => {
    tasks += receivers.length;
    return tasks <= LIMITS.tasksPerOperation;
  });
  const reading = new Change(context);
  const kept = fitting.filter(({ pruned }) => !pruned);
  return {
    items: await Promise.all(kept.map((operation) => summarize(reading, model.uuid, operation))),
    next: fitting.length < page.items.length ? sortableTime(fitting.at(-1)?.id ?? 0) : page.next,
  };
}
