import { EXEC_ACTION, holdsMachine, type PolledTask } from '../../contract/api/schemas/polled-task.ts';
import { LIMITS } from '../../contract/limits.ts';
import { jsonBytes } from '../../contract/text/exact-json.ts';
import { type Change, transact } from '../../kernel/change.ts';
import type { WorkKey } from '../../kernel/marks.ts';
import type { Key } from '../../kernel/store/collection.ts';
import { type Machine, machines } from '../../records/entities/machine.ts';
import {
  type OpenTask,
  type Operation,
  operations,
  type Receiver,
  type TaskProgress,
  taskProgress,
  tasksOf,
} from '../../records/entities/task.ts';
import { type Unit, units } from '../../records/entities/unit.ts';
import type { ModelState } from '../../records/state/state.ts';
import type { WorkerContext } from '../context.ts';

/** What one transaction can rewrite, with room to spare. */
const BATCH = { receivers: 80, bytes: 2_000_000 };

export function isUnit(receiver: string): boolean {
  return receiver.includes('/');
}

export function receiverKey(model: string, receiver: string): Key<Receiver> {
  return (isUnit(receiver) ? units : machines).key(model, receiver);
}

/** Gives the next receivers their tasks, saves the operation, and leaves the rest to the worker. */
export async function deliver(change: Change, model: string, operation: Operation): Promise<void> {
  const { action, parallel, executionGroup } = operation;
  const fromMachine = operation.fromMachine && true;
  const batch = tasksOf(operation).slice(operation.delivered, operation.delivered + BATCH.receivers);
  await change.prefetch(batch.map(({ receiver }) => receiverKey(model, receiver)));
  let bytes = 0;
  for (const { id, receiver } of batch) {
    if (bytes > BATCH.bytes) break;
    operation.delivered++;
    const record = await change.get(receiverKey(model, receiver));
    if (!record) continue;
    const tasks = record.tasks ?? [];
    if (tasks.length < LIMITS.tasksPerReceiver) {
      record.tasks = [
        ...tasks,
        { id, operation: operation.id, action, parallel, executionGroup, fromMachine },
      ];
      change.put(receiverKey(model, receiver), record);
      bytes += jsonBytes(record);
    } else if (!(await change.get(taskProgress.key(model, id)))) {
      const message = `${receiver} already has the limit of ${LIMITS.tasksPerReceiver} unfinished tasks`;
      change.put(taskProgress.key(model, id), { status: 'failed', message, completedAt: change.now });
    }
  }
  change.put(operations.key(model, operation.id), operation);
  if (operation.delivered < operation.receivers.length)
    change.markDue({ kind: 'operation', model, id: String(operation.id) });
}

export async function deliverRest(context: WorkerContext, { model, id }: WorkKey): Promise<undefined> {
  await transact(context, async (change) => {
    const operation = await change.get(operations.key(model, id));
    if (operation && !operation.pruned) await deliver(change, model, operation);
  });
}

/** Takes the task off its receiver's queue, and records how it ended unless that is recorded already. */
export async function closeTask(
  change: Change,
  model: string,
  { id, receiver }: { id: number; receiver: string },
  ending?: Pick<TaskProgress, 'status' | 'message'>,
): Promise<void> {
  const [record, progress] = await Promise.all([
    change.get(receiverKey(model, receiver)),
    change.get(taskProgress.key(model, id)),
  ]);
  if (ending) change.put(taskProgress.key(model, id), { ...progress, ...ending, completedAt: change.now });
  if (!record) return;
  const rest = record.tasks?.filter((task) => task.id !== id);
  record.tasks = rest?.length ? rest : undefined;
  change.put(receiverKey(model, receiver), record);
}

/** What a machine's agent may run now, or is running. */
export function polledTasks(machine: Machine, residents: Unit[]): PolledTask[] {
  const polled = (
    { id, parallel, executionGroup, run, aborting, fromMachine }: OpenTask,
    unit?: Unit,
  ): PolledTask => ({
    id,
    unit: unit?.name,
    parallel,
    executionGroup,
    run: run?.id,
    aborting,
    fromMachine,
  });
  return [
    ...(machine.tasks ?? []).map((task) => polled(task)),
    ...residents.flatMap((unit) =>
      (unit.tasks ?? []).filter((task) => isReady(task, unit)).map((task) => polled(task, unit)),
    ),
  ];
}

/**
 * An action waits until `install` or `upgrade-charm` has ended or failed.
 * A command does not: it may be there to debug that hook.
 */
function isReady({ action, run }: OpenTask, { phase, upgrading, failure }: Unit): boolean {
  return (
    run !== undefined || action === EXEC_ACTION || (phase !== 'new' && !upgrading) || failure !== undefined
  );
}

/** The running task that a unit's hooks wait for: its own, or one that has the whole machine. */
export function taskAhead(state: ModelState, unit: Unit): OpenTask | undefined {
  const machine = state.machines.get(unit.machine);
  const around = [machine, ...(machine?.units ?? []).map((name) => state.units.get(name))];
  const exclusive = around.flatMap((receiver) => receiver?.tasks ?? []).filter(holdsMachine);
  return [...(unit.tasks ?? []), ...exclusive].find(({ run }) => run);
}
