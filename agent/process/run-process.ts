import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../shared/contract/errors.ts';
import { cleanEnvironment } from '../../shared/contract/host/machine-directory.ts';
import {
  endProcesses,
  TAG_DESCRIPTOR,
  TAG_VARIABLE,
  taggedWithin,
} from '../../shared/contract/host/processes.ts';
import { formatDuration } from '../../shared/contract/text/duration.ts';
import type { Machine } from '../machine.ts';
import { type Copy, HookOutput } from './output.ts';

export type Failure = { exitCode: number } | { cause: string };

export interface Launch {
  cwd: string;
  /** Added to a clean environment. */
  env: NodeJS.ProcessEnv;
  /** On the monotonic clock. */
  begunAt: number;
  timeoutMs: number | undefined;
  /**
   * Why to kill the run, if at all. Asked only after polls sent since the run began, as earlier replies cannot
   * list it.
   */
  reasonToStop(): string | undefined;
  removed: AbortSignal;
}

/** Where a task collects what its program prints. */
interface TaskStreams {
  stdout: Copy;
  stderr: Copy;
}

/**
 * The process of one hook or task. It is tagged, as its children then are, so that all of them can be found and
 * killed.
 */
export class RunProcess {
  static readonly FIFOS = ['output', 'errors'];
  readonly #machine: Machine;
  readonly #directory: string;
  readonly #tag: string;
  readonly #stdout: HookOutput;
  readonly #stderr: HookOutput;

  /** A hook's two streams share a FIFO, which keeps their order. A task reports each by itself. */
  constructor(machine: Machine, directory: string, onLine: (line: string) => void, task?: TaskStreams) {
    this.#machine = machine;
    this.#directory = directory;
    this.#tag = join(directory, 'hook.mark');
    this.#stdout = new HookOutput(join(directory, 'output'), onLine, task?.stdout);
    this.#stderr = task ? new HookOutput(join(directory, 'errors'), onLine, task.stderr) : this.#stdout;
  }

  /** Takes in what it has printed so far. */
  catchUp(): void {
    this.#stdout.catchUp();
  }

  async run(commandLine: [string, ...string[]], launch: Launch): Promise<Failure | undefined> {
    const child = this.#spawn(commandLine, launch);
    if (child.pid === undefined) throw (await once(child, 'error'))[0];
    const exited = new AbortController();
    child.on('exit', () => exited.abort());
    const { removed } = launch;
    const interruption = this.#interruption(launch, AbortSignal.any([removed, exited.signal]));
    const cause = await interruption.catch(() => (removed.aborted ? 'its unit was removed' : undefined));
    if (cause !== undefined) {
      await endProcesses(taggedWithin(this.#directory))
        .catch((error) => {
          const message = `cannot kill a hook or task: ${messageOf(error)}`;
          this.#machine.log.add({ level: 'ERROR', source: 'agent', message });
        })
        // The child may have dropped its tag, by clearing its environment and closing its files.
        .finally(() => child.kill('SIGKILL'));
      return { cause };
    }
    if (child.exitCode === null) return { cause: `killed by ${child.signalCode}` };
    return child.exitCode === 0 ? undefined : { exitCode: child.exitCode };
  }

  close(): void {
    for (const output of new Set([this.#stdout, this.#stderr]))
      output.close({ ...cleanEnvironment(), [TAG_VARIABLE]: this.#tag });
  }

  #spawn([program, ...args]: [string, ...string[]], { cwd, env }: Launch): ChildProcess {
    const tag = openSync(this.#tag, 'w');
    try {
      rmSync(this.#tag);
      const stdio = Array<'ignore' | number>(TAG_DESCRIPTOR).fill('ignore').concat(tag);
      stdio.splice(1, 2, this.#stdout.writer, this.#stderr.writer);
      const tagged = { ...cleanEnvironment(), ...env, [TAG_VARIABLE]: this.#tag };
      return spawn(program, args, { cwd, env: tagged, detached: true, stdio });
    } finally {
      closeSync(tag);
    }
  }

  /** Waits for a reason to kill it. */
  async #interruption({ begunAt, timeoutMs, reasonToStop }: Launch, signal: AbortSignal): Promise<string> {
    const { poller } = this.#machine;
    const reason = (): string | undefined => (poller.hasPolledSince(begunAt) ? reasonToStop() : undefined);
    await poller.polled.until(() => reason() !== undefined, signal, timeoutMs);
    return reason() ?? `timed out after ${formatDuration(timeoutMs ?? 0)}`;
  }
}
