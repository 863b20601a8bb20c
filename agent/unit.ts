import { randomUUID } from 'node:crypto';
import type { HookResult } from '../shared/contract/api/schemas/hook.ts';
import type { PolledTask } from '../shared/contract/api/schemas/polled-task.ts';
import { hasCode, messageOf } from '../shared/contract/errors.ts';
import { LIMITS } from '../shared/contract/limits.ts';
import { cut } from '../shared/contract/text/cut.ts';
import { firstRunId, nextRunId } from '../shared/contract/values/run-id.ts';
import { hasCharm, installCharm } from './charm.ts';
import { isUnanswered, LONGEST_RETRY_MS } from './controller.ts';
import { HookRun } from './hook/run.ts';
import { installShims } from './hook/shim.ts';
import { makeVolumes } from './host.ts';
import { type Machine, toolsDirectory } from './machine.ts';
import { reboot } from './reboot.ts';
import { report } from './report.ts';
import { performTask } from './task/perform.ts';
import { backoffMs, pause } from './waiting.ts';

const LONGEST_FAULT_RETRY_MS = 30_000;

/** No hook is due until the unit's revision changes, or `askAgainInMs` has passed. */
interface Rest {
  revision: string | undefined;
  askAgainInMs: number | undefined;
}

type Turn =
  | { kind: 'ran'; result: HookResult; rest?: Rest | undefined }
  | { kind: 'idle'; rest: Rest }
  | { kind: 'needs-charm' };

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
    const turn = await this.#awaitTurn();
    if (!turn) return;
    // The charm is downloaded outside the machine's hook lock, so that the other units need not wait for it.
    if (turn.kind === 'needs-charm') return installCharm(this.#machine, this.#unit, this.#signal);
    if (turn.kind === 'ran') await this.#finish(turn.result);
    const { rest } = turn;
    if (!rest) {
      this.#ranHooks = true;
      return;
    }
    if (this.#ranHooks) poller.pollNow();
    this.#ranHooks = false;
    const changed = (): boolean =>
      poller.unit(this.#unit)?.revision !== rest.revision || this.#dueTask() !== undefined;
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
    return this.#machine.poller.tasks().find(({ unit }) => unit === this.#unit);
  }

  async #perform(task: PolledTask): Promise<void> {
    if (!(await performTask(this.#machine, task, this.#signal, (run) => this.#prepare(run))))
      await installCharm(this.#machine, this.#unit, this.#signal);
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

  async #takeTurn(): Promise<Turn> {
    const { controller, poller } = this.#machine;
    // Read before the disk is checked, so that the request never names a newer charm than the one on disk.
    const charm = poller.unit(this.#unit)?.charm.sha256;
    const run = await this.#prepare(this.#run).catch((error) => {
      throw new Error(`cannot prepare the unit's directory: ${messageOf(error)}`);
    });
    if (!run) return { kind: 'needs-charm' };
    try {
      const revision = poller.unit(this.#unit)?.revision;
      // `beginHook` clears the unit's fault at the controller, so the next fault must be reported even if it is
      // the same.
      this.#fault = undefined;
      const request = { unit: this.#unit, run: this.#run, charm };
      const { hook, askAgainInMs } = await poller.withHeartbeat((heartbeat) =>
        controller.once('beginHook', { ...request, heartbeat }, this.#signal),
      );
      const rest = { revision, askAgainInMs };
      if (!hook) return { kind: 'idle', rest };
      await makeVolumes(hook);
      const result = await run.execute(hook, this.#signal);
      if (run.reboot === 'after') await this.#finish(result);
      if (run.reboot) await reboot(this.#machine, this.#unit, this.#signal);
      const isLast = askAgainInMs !== undefined && result.outcome === 'succeeded';
      return { kind: 'ran', result, rest: isLast ? rest : undefined };
    } finally {
      await run.close();
    }
  }

  /** The disk is a cache. All that a hook needs is made before it begins, so a fault here fails no hook. */
  async #prepare(run: string): Promise<HookRun | undefined> {
    await this.#machine.controller.mendConfig();
    await installShims(toolsDirectory(this.#machine));
    if (!(await hasCharm(this.#machine, this.#unit))) return undefined;
    return HookRun.open(this.#machine, this.#unit, run);
  }

  async #finish(result: HookResult): Promise<void> {
    const { controller, log } = this.#machine;
    const request = { unit: this.#unit, run: this.#run, result };
    this.#run = nextRunId(this.#run);
    // Flushed first: once a unit's last hook is reported, its machine may be deleted with any unsent lines.
    await log.flush(this.#unit);
    try {
      const { rejected } = await controller.call('finishHook', request, this.#signal);
      if (rejected === undefined) return;
      const message = `the hook's writes were refused: ${rejected}`;
      log.add({ level: 'ERROR', unit: this.#unit, source: 'agent', message });
    } catch (error) {
      // The run was forced away.
      if (!hasCode(error, 'refused')) throw error;
    }
  }
}
