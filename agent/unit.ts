import { randomUUID } from 'node:crypto';
import type { Input } from '../shared/contract/api/routes/index.ts';
import type { BegunHook, HookLog, HookSnapshot, PolledUnit } from '../shared/contract/api/schemas/hook.ts';
import type { PolledTask } from '../shared/contract/api/schemas/polled-task.ts';
import { hasCode, messageOf } from '../shared/contract/errors.ts';
import { LIMITS } from '../shared/contract/limits.ts';
import { cut } from '../shared/contract/text/cut.ts';
import { firstRunId, nextRunId } from '../shared/contract/values/run-id.ts';
import { hasCharm, installCharm } from './charm.ts';
import { isUnanswered, LONGEST_RETRY_MS } from './controller.ts';
import { furnish } from './furnish.ts';
import { HookRun } from './hook/run.ts';
import { makeVolumes } from './host.ts';
import type { Machine } from './machine.ts';
import { reboot } from './reboot.ts';
import { report } from './report.ts';
import { performTask } from './task/perform.ts';
import { backoffMs, pause } from './waiting.ts';

const LONGEST_FAULT_RETRY_MS = 30_000;

/** How long a hook's lines may wait for its result. Those of update-status are routine, and most of what a model logs. */
const LOG_PATIENCE_MS = { usual: 2000, updateStatus: 15_000 };

/** No hook is due while polls show one of these revisions, until `askAgainInMs` has passed. */
interface Rest {
  revisions: (string | undefined)[];
  askAgainInMs: number | undefined;
}

/** What is left to do once the machine's hook lock is free again. With nothing, a hook may be due at once. */
interface Turn {
  needsCharm?: true;
  /** A result that the controller may not have yet. */
  unreported?: Ending;
  rest?: Rest | undefined;
}

type Ending = Input<'finishHook'> & { log: HookLog };

/** A run that is ready on disk, and what the controller answered when asked for its hook. */
interface Opening {
  run: HookRun;
  answer: BegunHook;
  revisions: Rest['revisions'];
}

/** Runs a unit's hooks until the signal aborts. Its faults are reported and tried again, and stop no other unit. */
export async function serveUnit(machine: Machine, unit: string, signal: AbortSignal): Promise<void> {
  const server = new UnitServer(machine, unit, signal);
  for (let failures = 0; !signal.aborted; ) {
    try {
      await server.step();
      failures = 0;
    } catch (error) {
      if (signal.aborted) return;
      if (isUnanswered(error)) report(error.message);
      else await server.reportFault(error);
      const longest = isUnanswered(error) ? LONGEST_RETRY_MS : LONGEST_FAULT_RETRY_MS;
      await pause(backoffMs(failures++, longest), signal).catch(() => {});
    }
  }
}

class UnitServer {
  readonly #machine: Machine;
  readonly #unit: string;
  readonly #signal: AbortSignal;
  /**
   * The run's id. It changes only once its hook has run, so a `beginHook` whose reply was lost is repeated, and
   * fails no hook.
   */
  #run = firstRunId(randomUUID());
  #ranHooks = false;
  /** Set after a command of `juju-exec`. Daemons that call it without end must not keep `stop` from running. */
  #hooksGoNext = false;
  #fault: string | undefined;

  constructor(machine: Machine, unit: string, signal: AbortSignal) {
    this.#machine = machine;
    this.#unit = unit;
    this.#signal = signal;
  }

  async step(): Promise<void> {
    const { poller } = this.#machine;
    const task = this.#dueTask();
    if (task) return this.#perform(task);
    const { needsCharm, unreported, rest } = (await this.#awaitTurn()) ?? {};
    this.#hooksGoNext = false;
    // The charm is downloaded outside the machine's hook lock, so that the other units need not wait for it.
    if (needsCharm) return installCharm(this.#machine, this.#unit, this.#signal);
    if (unreported) await this.#finish(unreported);
    if (!rest) return;
    if (this.#ranHooks) poller.pollIfConcerned();
    this.#ranHooks = false;
    const changed = (): boolean =>
      !rest.revisions.includes(this.#polled()?.revision) || this.#dueTask() !== undefined;
    await poller.polled.until(changed, this.#signal, rest.askAgainInMs);
  }

  async reportFault(error: unknown): Promise<void> {
    const { controller, poller, log } = this.#machine;
    // The unit has been removed, as the next poll will say.
    if (hasCode(error, 'not-found')) return poller.pollNow();
    // A run's id is in some paths, and would make one lasting fault look like many.
    const message = cut(messageOf(error).replace(/\/run-[0-9a-f-]{36}/g, '/run'), LIMITS.messageLength);
    if (message === this.#fault) return;
    log.add({ level: 'ERROR', unit: this.#unit, source: 'agent', message });
    try {
      await controller.once('reportFault', { unit: this.#unit, message }, this.#signal);
      this.#fault = message;
    } catch (failure) {
      report(messageOf(failure));
    }
  }

  /** A unit does one thing at a time, so that a task's writes never cross a hook's. Tasks go first. */
  #dueTask(): PolledTask | undefined {
    return this.#machine.poller
      .tasks()
      .find(({ unit, fromMachine }) => unit === this.#unit && !(fromMachine && this.#hooksGoNext));
  }

  async #perform(task: PolledTask): Promise<void> {
    if (!(await performTask(this.#machine, task, this.#signal, (run) => this.#prepare(run))))
      await installCharm(this.#machine, this.#unit, this.#signal);
    this.#hooksGoNext = task.fromMachine === true;
  }

  /** Waits for the machine's hook lock. It gives up if a task becomes due, since a task may not need that lock. */
  async #awaitTurn(): Promise<Turn | undefined> {
    const { hookTurns, poller } = this.#machine;
    const waiting = new AbortController();
    const giveUp = (): void => waiting.abort();
    poller.polled.until(() => this.#dueTask() !== undefined, waiting.signal).then(giveUp, giveUp);
    this.#signal.addEventListener('abort', giveUp, { signal: waiting.signal });
    try {
      return await hookTurns.take(waiting.signal, () => this.#takeTurn());
    } catch (error) {
      if (error !== waiting.signal.reason) throw error;
    } finally {
      giveUp();
    }
  }

  /** Runs hooks for as long as each one's result brings the next. */
  async #takeTurn(): Promise<Turn> {
    let step = await this.#begin();
    while ('run' in step) {
      const { run, answer, revisions } = step;
      const rest = { revisions, askAgainInMs: answer.askAgainInMs };
      const ending = await this.#execute(run, answer.hook).finally(() => run.close());
      if (!ending) return { rest };
      if (rest.askAgainInMs !== undefined && ending.result.outcome === 'succeeded')
        return { unreported: ending, rest };
      this.#ranHooks = true;
      step = await this.#finishAndBegin(ending, answer.cursor);
    }
    return step;
  }

  async #begin(): Promise<Opening | Turn> {
    const { controller, poller } = this.#machine;
    // Read before the disk is checked, so that the request never names a newer charm than the one on disk.
    const charm = this.#polled()?.charm.sha256;
    const run = await this.#prepare(this.#run).catch((error) => {
      throw new Error(`cannot prepare the unit's directory: ${messageOf(error)}`);
    });
    if (!run) return { needsCharm: true };
    const revisions = [this.#polled()?.revision];
    // `beginHook` clears the unit's fault at the controller, so the next fault must be reported even if it is the same.
    this.#fault = undefined;
    const request = { unit: this.#unit, run: this.#run, charm };
    try {
      const answer = await poller.carry((poll) =>
        controller.once('beginHook', { ...request, poll }, this.#signal),
      );
      return { run, answer, revisions };
    } catch (error) {
      await run.close();
      throw error;
    }
  }

  async #execute(run: HookRun, hook: HookSnapshot | undefined): Promise<Ending | undefined> {
    if (!hook) return undefined;
    const { log } = this.#machine;
    await makeVolumes(hook);
    log.hold(this.#unit, LOG_PATIENCE_MS[hook.name === 'update-status' ? 'updateStatus' : 'usual']);
    const result = await run.execute(hook, this.#signal);
    if (run.reboot === 'now') return reboot(this.#machine, this.#unit, this.#signal);
    // No line is left for later: once a unit's last hook is reported, its machine may be deleted.
    const ending = { unit: this.#unit, run: this.#run, result, log: await log.takeHeld(this.#unit) };
    this.#run = nextRunId(this.#run);
    if (!run.reboot) return ending;
    await this.#finish(ending);
    return reboot(this.#machine, this.#unit, this.#signal);
  }

  /**
   * Asks for the next hook along with a result, unless something else waits for its turn. It tries only once, since it
   * holds the machine's hook lock. After any trouble the result goes alone, and `#begin` meets that trouble again.
   */
  async #finishAndBegin(ending: Ending, cursor: string | undefined): Promise<Opening | Turn> {
    const { controller, hookTurns } = this.#machine;
    if (hookTurns.hasWaiters || this.#dueTask() || this.#signal.aborted) return { unreported: ending };
    const { charm, revision } = this.#polled() ?? {};
    const run = await this.#prepare(this.#run).catch(() => undefined);
    if (!run) return { unreported: ending };
    const next = { run: this.#run, charm: charm?.sha256, revision, cursor };
    const reply = await controller
      .once('finishHook', { ...ending, next }, this.#signal)
      .catch(() => undefined);
    this.#logRejection(reply?.rejected);
    if (reply?.next)
      return { run, answer: reply.next, revisions: [revision, reply.next.revision ?? revision] };
    await run.close();
    return reply ? {} : { unreported: ending };
  }

  #polled(): PolledUnit | undefined {
    return this.#machine.poller.unit(this.#unit);
  }

  /** The disk is a cache. All that a hook needs is made before it begins, so a fault here fails no hook. */
  async #prepare(run: string): Promise<HookRun | undefined> {
    await this.#machine.controller.mendConfig();
    await furnish(this.#machine, this.#unit);
    if (!(await hasCharm(this.#machine, this.#unit))) return undefined;
    return HookRun.open(this.#machine, this.#unit, run);
  }

  async #finish(ending: Ending): Promise<void> {
    const { controller, log } = this.#machine;
    try {
      this.#logRejection((await controller.call('finishHook', ending, this.#signal)).rejected);
    } catch (error) {
      log.putBack(this.#unit, ending.log);
      // The run was forced away.
      if (!hasCode(error, 'refused')) throw error;
    }
  }

  #logRejection(rejected: string | undefined): void {
    if (rejected === undefined) return;
    const message = `the hook's writes were refused: ${rejected}`;
    this.#machine.log.add({ level: 'ERROR', unit: this.#unit, source: 'agent', message });
  }
}
