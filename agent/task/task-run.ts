import type { Input } from '../../shared/contract/api/routes/index.ts';
import type { HookResult } from '../../shared/contract/api/schemas/hook.ts';
import { type TaskOrder, type Values, withValueAt } from '../../shared/contract/api/schemas/task.ts';
import { formatBytes, LIMITS } from '../../shared/contract/limits.ts';
import { jsonBytes } from '../../shared/contract/text/exact-json.ts';
import type { Machine } from '../machine.ts';
import { SecretMask } from '../printing/mask.ts';
import { findProgram } from '../process/program.ts';
import { Capture } from './capture.ts';

export type TaskIdentity = { task: number; unit?: string | undefined; run: string };

/** One run of an action or a command: what it starts, and what it has to report. */
export class TaskRun {
  readonly order: TaskOrder;
  readonly stdout = new Capture();
  readonly stderr = new Capture();
  readonly mask = new SecretMask();
  /** What `action-fail` said. */
  failure: string | undefined;
  readonly #machine: Machine;
  readonly #identity: TaskIdentity;
  #results: Values = {};
  #logged = 0;

  constructor(machine: Machine, identity: TaskIdentity, order: TaskOrder) {
    this.#machine = machine;
    this.#identity = identity;
    this.order = order;
  }

  get isAction(): boolean {
    return this.order.command === undefined;
  }

  /** The program and its arguments. Unlike a hook, an action that is missing fails. */
  async commandLine(charm: string): Promise<[string, ...string[]]> {
    const { action, command } = this.order;
    if (command !== undefined) return ['/bin/bash', '-c', '--', command];
    const program = await findProgram(charm, `actions/${action}`);
    if (program) return [program];
    throw new Error(`the charm has neither dispatch nor actions/${action}`);
  }

  /** Replaces the variables of a hook. */
  get environment(): NodeJS.ProcessEnv {
    const { id, action } = this.order;
    if (!this.isAction) return { JUJU_HOOK_NAME: '', JUJU_DISPATCH_PATH: undefined };
    return {
      JUJU_HOOK_NAME: '',
      JUJU_DISPATCH_PATH: `actions/${action}`,
      JUJU_ACTION_NAME: action,
      JUJU_ACTION_UUID: String(id),
      JUJU_ACTION_TAG: `action-${id}`,
    };
  }

  /** Why the task must be killed, if at all. Valid only after a poll that was sent since the task began. */
  reasonToStop(): string | undefined {
    const polled = this.#machine.poller.tasks().find(({ run }) => run === this.#identity.run);
    if (!polled) return 'the controller no longer waits for it';
    return polled.aborting ? 'it was cancelled' : undefined;
  }

  setResults(pairs: [path: string[], value: string][]): void {
    const results = pairs.reduce((values, [path, value]) => withValueAt(values, path, value), this.#results);
    if (jsonBytes(results) > LIMITS.taskResultBytes)
      throw new Error(`the results would be over the limit of ${formatBytes(LIMITS.taskResultBytes)}`);
    this.#results = results;
  }

  async log(text: string, signal: AbortSignal): Promise<void> {
    const entry = { time: new Date().toISOString(), message: this.mask.apply(text, LIMITS.messageLength) };
    await this.#machine.controller.call(
      'logTask',
      { ...this.#identity, number: this.#logged++, ...entry },
      signal,
    );
  }

  /** As in Juju, a command that ran has completed whatever its exit code, and `action-fail` keeps the writes. */
  report(result: HookResult): Input<'finishTask'> {
    const exitCode = result.outcome === 'succeeded' ? 0 : result.exitCode;
    // Only a failed action's output is masked. Any other output was asked for, and may be meant to reveal a secret.
    const mask = this.isAction && (exitCode !== 0 || this.failure) ? this.mask : undefined;
    const [stdout, stderr] = [this.stdout.read(mask), this.stderr.read(mask)];
    const output = {
      exitCode,
      stdout: stdout.text,
      stdoutEncoding: stdout.encoding,
      stderr: stderr.text,
      stderrEncoding: stderr.encoding,
      results: this.#results,
    };
    const report = { ...this.#identity, output };
    if (result.outcome === 'succeeded') return { ...report, failure: this.failure, writes: result.writes };
    const exited = this.isAction ? (this.failure ?? `exit status ${exitCode}`) : undefined;
    return { ...report, failure: result.cause ?? exited };
  }
}
