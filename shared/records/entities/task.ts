import type { TaskOutput, TaskReport, TaskStatus, Values } from '../../contract/api/schemas/task.ts';
import { type Key, ModelCollection, sortableTime } from '../../kernel/store/collection.ts';

/** One request to run something. Its tasks take the numbers after its own, one for each receiver. */
export interface Operation {
  id: number;
  user: string;
  action: string;
  parameters: Values;
  command?: string;
  timeoutMs?: number | undefined;
  parallel: boolean;
  executionGroup?: string | undefined;
  enqueuedAt: number;
  /** Unit names and machine ids. */
  receivers: string[];
  /** How many of them have been given their task. */
  delivered: number;
  /** Set before its tasks' records are erased, so that pruning can resume and they never look pending again. */
  pruned?: boolean;
}

/** A task that has none is pending. */
export interface TaskProgress {
  status: TaskStatus;
  message?: string | undefined;
  startedAt?: number | undefined;
  completedAt?: number;
}

/** An unfinished task, on the record of its unit or machine, so that a poll finds it at no cost and it goes with them. */
export interface OpenTask {
  id: number;
  operation: number;
  action: string;
  parallel: boolean;
  executionGroup?: string | undefined;
  run?: { id: string; startedAt: number };
  aborting?: boolean;
}

export interface Receiver {
  tasks?: OpenTask[] | undefined;
}

/** Keys are padded, so that they sort by number. */
class NumberedCollection<Value> extends ModelCollection<Value> {
  override key(model: string, id: string | number): Key<Value> {
    return super.key(model, sortableTime(Number(id)));
  }
}

export const operations = new NumberedCollection<Operation>('data', 'operation');
export const taskProgress = new NumberedCollection<TaskProgress>('data', 'task');
export const taskOutputs = new NumberedCollection<TaskOutput>('data', 'task-output');
export const taskLogs = new NumberedCollection<TaskReport['log']>('data', 'task-log');

export function tasksOf({ id, receivers }: Operation): { id: number; receiver: string }[] {
  return receivers.map((receiver, index) => ({ id: id + 1 + index, receiver }));
}

export function runningTask({ tasks }: Receiver): OpenTask | undefined {
  return tasks?.find(({ run }) => run);
}
