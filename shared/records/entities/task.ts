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
  /** Set for a command of `juju-exec`, with the relation that it is to run in. */
  fromMachine?: { relation?: { id: number; remoteUnit?: string | undefined } | undefined };
  enqueuedAt: number;
  /** Unit names and machine ids. */
  receivers: string[];
  /** How many receivers have been given their task. */
  delivered: number;
  /** Set before the tasks' records are erased, so that pruning can resume and an erased task never looks pending. */
  pruned?: boolean;
}

/** A task without this record is pending. */
export interface TaskProgress {
  status: TaskStatus;
  message?: string | undefined;
  startedAt?: number | undefined;
  completedAt?: number;
}

/**
 * An unfinished task. It is kept on its unit's or machine's record,
 * so a poll needs no extra read and removal no extra write.
 */
export interface OpenTask {
  id: number;
  operation: number;
  action: string;
  parallel: boolean;
  executionGroup?: string | undefined;
  run?: { id: string; startedAt: number };
  aborting?: boolean;
  fromMachine?: true | undefined;
}

/** A unit or a machine, as far as tasks are concerned. */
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
