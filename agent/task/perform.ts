import { randomUUID } from 'node:crypto';
import type { Input } from '../../shared/contract/api/routes/index.ts';
import type { HookResult, HookSnapshot } from '../../shared/contract/api/schemas/hook.ts';
import { holdsMachine, type PolledTask } from '../../shared/contract/api/schemas/polled-task.ts';
import type { Machine } from '../machine.ts';
import { Turns } from '../waiting.ts';
import { TaskRun } from './task-run.ts';

/** All that a task needs on disk, made before it begins. */
export interface Workspace {
  perform(task: TaskRun, hook: HookSnapshot | undefined, removed: AbortSignal): Promise<HookResult>;
  close(): Promise<void>;
}

/**
 * Takes a task from its start to its report, and gives false if `prepare` gave no workspace. Each call is a new
 * run, so after a fault in mid-task the controller fails the task and does not hand it out again.
 */
export async function performTask(
  machine: Machine,
  task: PolledTask,
  signal: AbortSignal,
  prepare: (run: string) => Promise<Workspace | undefined>,
): Promise<boolean> {
  const { controller, poller, log } = machine;
  const identity = { task: task.id, unit: task.unit, run: randomUUID() };
  const attempt = async (): Promise<Input<'finishTask'> | 'over' | 'unprepared'> => {
    const workspace = await prepare(identity.run);
    if (!workspace) return 'unprepared';
    try {
      const { order, hook } = await controller.call('beginTask', identity, signal);
      if (!order) return 'over';
      const run = new TaskRun(machine, identity, order);
      return run.report(await workspace.perform(run, hook, signal));
    } finally {
      await workspace.close();
    }
  };
  const report = await turnsFor(machine, task).take(signal, attempt);
  if (report === 'unprepared') return false;
  if (report !== 'over') {
    for (const watcher of machine.taskWatchers) watcher(report);
    await log.flush(task.unit);
    await controller.call('finishTask', report, signal);
  }
  poller.taskEnded(task.id);
  return true;
}

function turnsFor(machine: Machine, task: PolledTask): Turns {
  if (holdsMachine(task)) return machine.hookTurns;
  if (task.executionGroup === undefined) return new Turns();
  const turns = machine.groupTurns.get(task.executionGroup) ?? new Turns();
  machine.groupTurns.set(task.executionGroup, turns);
  return turns;
}
