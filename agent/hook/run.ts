import { join } from 'node:path';
import type { HookResult, HookSnapshot } from '../../shared/contract/api/schemas/hook.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import { ensureFile, exists, makeDirectories, removeTree } from '../../shared/contract/host/files.ts';
import { cleanEnvironment } from '../../shared/contract/host/machine-directory.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { cut } from '../../shared/contract/text/cut.ts';
import { acceptOwnChanges } from '../charm.ts';
import { HookContext } from '../context/context.ts';
import { charmDirectory, type Machine, runDirectory, toolsDirectory } from '../machine.ts';
import { makeFifos } from '../process/fifo.ts';
import { findProgram } from '../process/program.ts';
import { type Failure, RunProcess } from '../process/run-process.ts';
import { report } from '../report.ts';
import { withAdvice } from '../sandbox-limits.ts';
import { syncFileSystems } from '../sync.ts';
import type { TaskRun } from '../task/task-run.ts';
import { callTool } from '../tools/index.ts';
import { jujuEnvironment } from './environment.ts';
import { RUN_VARIABLE } from './shim.ts';
import { ToolServer } from './tool-server.ts';

/** One run of a unit's hook or task, from the FIFOs that it needs to its result. */
export class HookRun {
  /** Set when the hook called `juju-reboot`. With `now` the hook was killed, and its result means nothing. */
  reboot: 'after' | 'now' | undefined;
  readonly #machine: Machine;
  readonly #unit: string;
  readonly #id: string;
  readonly #directory: string;

  private constructor(machine: Machine, unit: string, id: string) {
    this.#machine = machine;
    this.#unit = unit;
    this.#id = id;
    this.#directory = runDirectory(machine, unit, id);
  }

  static async open(machine: Machine, unit: string, id: string): Promise<HookRun> {
    const run = new HookRun(machine, unit, id);
    await removeTree(run.#directory);
    makeDirectories(run.#directory, 0o700);
    await makeFifos([...RunProcess.FIFOS, ...ToolServer.FIFOS].map((name) => join(run.#directory, name)));
    return run;
  }

  /** Never throws. `removed` kills the hook. */
  async execute(hook: HookSnapshot, removed: AbortSignal, task?: TaskRun): Promise<HookResult> {
    const over = new AbortController();
    const context = new HookContext(
      this.#machine,
      { unit: this.#unit, run: this.#id },
      hook,
      over.signal,
      task,
    );
    const stopped = AbortSignal.any([removed, context.requeued.signal]);
    const failure = await this.#runWithStorage(context, stopped).catch(
      (error): Failure => ({ cause: cut(messageOf(error), LIMITS.messageLength) }),
    );
    over.abort();
    if (context.requeued.signal.aborted) this.reboot = 'now';
    else if (context.rebootsAfter && !failure) this.reboot = 'after';
    if (!failure) return { outcome: 'succeeded', writes: context.writes.all() };
    const output = [...context.lastLines];
    const explained = this.#machine.config.sandboxed && !task ? withAdvice(failure, output) : failure;
    const result: HookResult = { outcome: 'failed', ...explained, output };
    const cause = 'cause' in explained ? explained.cause : `exit code ${explained.exitCode}`;
    if (!task && !this.reboot) context.log('ERROR', 'agent', `hook "${hook.name}" failed: ${cause}`);
    return result;
  }

  perform(task: TaskRun, hook: HookSnapshot | undefined, removed: AbortSignal): Promise<HookResult> {
    if (!hook) throw new Error(`the controller sent task ${task.order.id} without its unit's state`);
    return this.execute(hook, removed, task);
  }

  async close(): Promise<void> {
    await removeTree(this.#directory).catch((error) => report(messageOf(error)));
  }

  async #runWithStorage(context: HookContext, removed: AbortSignal): Promise<Failure | undefined> {
    const { storage } = this.#machine;
    context.hook.storage = await storage.provideFor(context.hook, removed);
    const failure = await this.#runProgram(context, removed);
    if (!failure) await storage.unmountAfter(context.hook);
    return failure;
  }

  async #runProgram(context: HookContext, removed: AbortSignal): Promise<Failure | undefined> {
    const { hook, task, begunAt } = context;
    const charm = charmDirectory(this.#machine, this.#unit);
    await checkNewStorage(hook);
    await nameCharm(charm, hook);
    const commandLine = await (task ? task.commandLine(charm) : hookCommandLine(charm, hook.name));
    if (commandLine === undefined) return undefined;
    const child = new RunProcess(this.#machine, this.#directory, (line) => context.printed(line), task);
    let tools: ToolServer | undefined;
    try {
      tools = new ToolServer(this.#directory);
      tools.serve((request) => {
        child.catchUp();
        return callTool(context, request);
      });
      return await child.run(commandLine, {
        cwd: charm,
        env: this.#environment(context),
        begunAt,
        timeoutMs: hook.timeoutMs,
        reasonToStop: () => (task ? task.reasonToStop() : this.#forcedAway()),
        removed,
      });
    } finally {
      tools?.close();
      child.close();
      await this.#keepWrites(hook);
    }
  }

  /** Syncs the disks before the run is reported as done, so that a power cut cannot lose what it wrote. */
  async #keepWrites({ storage }: HookSnapshot): Promise<void> {
    await acceptOwnChanges(this.#machine, this.#unit);
    await syncFileSystems(
      this.#machine.directory,
      charmDirectory(this.#machine, this.#unit),
      ...storage.flatMap(({ kind, location }) => (kind === 'filesystem' ? [location] : [])),
    );
  }

  #environment({ hook, task }: HookContext): NodeJS.ProcessEnv {
    return {
      ...jujuEnvironment(this.#machine, this.#unit, this.#id, hook),
      ...task?.environment,
      PATH: `${toolsDirectory(this.#machine)}:${cleanEnvironment().PATH}`,
      [RUN_VARIABLE]: this.#directory,
    };
  }

  #forcedAway(): string | undefined {
    const awaited = this.#machine.poller.unit(this.#unit)?.run === this.#id;
    return awaited ? undefined : 'the controller no longer waits for it';
  }
}

async function hookCommandLine(charm: string, hook: string): Promise<[string] | undefined> {
  const program = await findProgram(charm, `hooks/${hook}`);
  return program === undefined ? undefined : [program];
}

/** Charms read their own revision from this file. It can change while the archive stays the same. */
async function nameCharm(charm: string, { charmUrl }: HookSnapshot): Promise<void> {
  // `ensureFile` would make a directory that has vanished, and its missing hooks would count as successes.
  if (await exists(charm)) await ensureFile(join(charm, '.juju-charm'), `${charmUrl}\n`, 0o644);
}

/** Fails a storage-attached hook whose directory has vanished. Making it again would hide the loss of its data. */
async function checkNewStorage({ name, storageId, storage }: HookSnapshot): Promise<void> {
  const location = storage.find(({ id }) => id === storageId)?.location;
  if (location && name.endsWith('-storage-attached') && !(await exists(location))) {
    throw new Error(`storage ${storageId} has vanished from ${location}`);
  }
}
