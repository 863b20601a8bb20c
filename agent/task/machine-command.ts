import { join } from 'node:path';
import type { HookResult } from '../../shared/contract/api/schemas/hook.ts';
import type { PolledTask } from '../../shared/contract/api/schemas/polled-task.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import { makePrivateDirectory, removeTree } from '../../shared/contract/host/files.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { cut } from '../../shared/contract/text/cut.ts';
import { commandDirectory, type Machine } from '../machine.ts';
import { makeFifos } from '../process/fifo.ts';
import { RunProcess } from '../process/run-process.ts';
import { report } from '../report.ts';
import { syncFileSystems } from '../sync.ts';
import { backoffMs, pause } from '../waiting.ts';
import { performTask, type Workspace } from './perform.ts';
import type { TaskRun } from './task-run.ts';

const LONGEST_FAULT_RETRY_MS = 30_000;

/** Runs a command on the machine itself, outside any unit. A fault is logged, and tried again while the task is listed. */
export async function serveCommand(machine: Machine, task: PolledTask, signal: AbortSignal): Promise<void> {
  const isListed = (): boolean => !signal.aborted && machine.poller.tasks().some(({ id }) => id === task.id);
  for (let failures = 0; isListed(); failures++) {
    await performTask(machine, task, signal, (run) => openWorkspace(machine, run)).catch((error) => {
      const message = `cannot run task ${task.id}: ${messageOf(error)}`;
      if (failures === 0 && !signal.aborted) machine.log.add({ level: 'ERROR', source: 'agent', message });
      return pause(backoffMs(failures, LONGEST_FAULT_RETRY_MS), signal).catch(() => {});
    });
  }
}

async function openWorkspace(machine: Machine, run: string): Promise<Workspace> {
  const directory = commandDirectory(machine, run);
  await makePrivateDirectory(directory);
  await makeFifos(RunProcess.FIFOS.map((name) => join(directory, name)));
  const execute = async (task: TaskRun, removed: AbortSignal): Promise<HookResult> => {
    const child = new RunProcess(machine, directory, () => {}, task);
    try {
      const failure = await child.run(await task.commandLine(machine.directory), {
        cwd: machine.directory,
        env: task.order.environment ?? {},
        begunAt: performance.now(),
        timeoutMs: task.order.timeoutMs,
        reasonToStop: () => task.reasonToStop(),
        removed,
      });
      return failure
        ? { outcome: 'failed', ...failure, output: [] }
        : { outcome: 'succeeded', writes: { bags: [] } };
    } finally {
      child.close();
      await syncFileSystems(machine.directory);
    }
  };
  return {
    perform: (task, _, removed) =>
      execute(task, removed).catch((error) => ({
        outcome: 'failed',
        cause: cut(messageOf(error), LIMITS.messageLength),
        output: [],
      })),
    close: () => removeTree(directory).catch((error) => report(messageOf(error))),
  };
}
