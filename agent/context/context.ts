import type { Input, Output } from '../../shared/contract/api/routes/index.ts';
import type { HookSnapshot, RelationData, RelationSnapshot } from '../../shared/contract/api/schemas/hook.ts';
import type { LogLevel } from '../../shared/contract/api/schemas/log.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { own } from '../../shared/contract/lists.ts';
import { applicationOf } from '../../shared/contract/names.ts';
import { cut } from '../../shared/contract/text/cut.ts';
import { type Machine, unitHome } from '../machine.ts';
import { SecretMask } from '../printing/mask.ts';
import type { TaskRun } from '../task/task-run.ts';
import { Turns } from '../waiting.ts';
import type { RunIdentity, RunInput, RunRoute } from './routes.ts';
import { HookSecrets } from './secrets.ts';
import { PendingWrites } from './writes.ts';

/** What the tools of one run read and write. */
export class HookContext {
  readonly hook: HookSnapshot;
  /** Set when the run is an action or a command. */
  readonly task: TaskRun | undefined;
  readonly unit: string;
  readonly application: string;
  readonly begunAt = performance.now();
  readonly writes = new PendingWrites();
  readonly secrets: HookSecrets = new HookSecrets(this);
  readonly mask: SecretMask;
  /** The hook's last lines of output, which are reported if it fails. */
  readonly lastLines: string[] = [];
  /** For tools whose calls must reach the controller in the order that they were made. */
  readonly turns = new Turns();
  /** Aborts when the run has ended. */
  readonly over: AbortSignal;
  readonly home: string;
  /** Aborts when the hook is to be killed, and to run again after a reboot. */
  readonly requeued = new AbortController();
  rebootsAfter = false;
  readonly #machine: Machine;
  readonly #run: RunIdentity;
  readonly #fetched = new Map<string, RelationData>();

  constructor(machine: Machine, run: RunIdentity, hook: HookSnapshot, over: AbortSignal, task?: TaskRun) {
    this.task = task;
    this.mask = task?.mask ?? new SecretMask();
    this.hook = hook;
    this.unit = run.unit;
    this.application = applicationOf(run.unit);
    this.home = unitHome(machine, run.unit);
    this.#machine = machine;
    this.#run = run;
    this.over = over;
  }

  get canReboot(): boolean {
    return this.#machine.config.rebootCommand !== undefined;
  }

  /** Calls the controller for this run, and retries through an outage for as long as the hook runs. */
  ask<Name extends RunRoute>(name: Name, input: RunInput<Name>): Promise<Output<Name>> {
    return this.#machine.controller.call(name, { ...input, ...this.#run } as Input<Name>, this.over);
  }

  async isLeader(): Promise<boolean> {
    return this.hook.leader && this.#machine.poller.leads(this.unit, this.begunAt, this.over);
  }

  async requireLeadership(): Promise<void> {
    if (!(await this.isLeader())) throw new Error('this unit is not the leader');
  }

  /**
   * A unit's or application's relation data from before this hook. It is fetched at most once, so it never
   * changes under the hook.
   */
  async storedBag({ id, bags }: RelationSnapshot, owner: string): Promise<RelationData> {
    const key = `${id} ${owner}`;
    const known = own(bags, owner) ?? this.#fetched.get(key);
    if (known) return known;
    const { data } = await this.ask('readRelationData', { relationId: id, owner });
    const first = this.#fetched.get(key) ?? data;
    this.#fetched.set(key, first);
    return first;
  }

  printed(text: string): void {
    // A task's output stays out of the log, whose readers may not have access to task results.
    if (this.task) return;
    const line = this.mask.apply(text, LIMITS.logLineLength);
    this.#machine.log.add({ level: 'INFO', unit: this.unit, source: this.hook.name, message: line });
    this.#remember(line);
  }

  /** Errors count among the last lines, since frameworks log their tracebacks and print nothing. */
  log(level: LogLevel, source: string, text: string): void {
    for (const message of this.mask
      .apply(text, Infinity)
      .replace(/\r?\n$/, '')
      .split(/\r?\n/)) {
      this.#machine.log.add({ level, unit: this.unit, source, message });
      if (level === 'ERROR' || level === 'CRITICAL') this.#remember(message);
    }
  }

  #remember(line: string): void {
    if (line.trim() === '') return;
    this.lastLines.push(cut(line, LIMITS.logLineLength));
    if (this.lastLines.length > LIMITS.failureOutputLines) this.lastLines.shift();
  }
}
