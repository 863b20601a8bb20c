import { StringDecoder } from 'node:string_decoder';
import type { Input } from '../../shared/api/routes/index.ts';
import type { HookResult } from '../../shared/api/schemas/hook.ts';
import { type TaskOrder, type Values, withValueAt } from '../../shared/api/schemas/task.ts';
import { formatBytes, jsonBytes, LIMITS } from '../../shared/limits.ts';
import { cut } from '../../shared/text/cut.ts';
import { findProgram } from '../hook/program.ts';
import type { Machine } from '../machine.ts';

export type TaskIdentity = { task: number; unit?: string | undefined; run: string };

/** One run of an action or a command: what it starts, and what it has to report. */
export class TaskRun {
  readonly order: TaskOrder;
  readonly stdout = new Capture();
  readonly stderr = new Capture();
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

  /** Why it must be killed, judging by a poll that was sent after it began. */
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
    const entry = { time: new Date().toISOString(), message: cut(text, LIMITS.messageLength) };
    await this.#machine.controller.call(
      'logTask',
      { ...this.#identity, number: this.#logged++, ...entry },
      signal,
    );
  }

  /** As in Juju, a command that ran has completed whatever its exit code, and `action-fail` keeps the writes. */
  report(result: HookResult): Input<'finishTask'> {
    const exitCode = result.outcome === 'succeeded' ? 0 : result.exitCode;
    const output = {
      exitCode,
      stdout: this.stdout.text(),
      stderr: this.stderr.text(),
      results: this.#results,
    };
    const report = { ...this.#identity, output };
    if (result.outcome === 'succeeded') return { ...report, failure: this.failure, writes: result.writes };
    const exited = this.isAction ? (this.failure ?? `exit status ${exitCode}`) : undefined;
    return { ...report, failure: result.cause ?? exited };
  }
}

/** The start of a stream, with a last line that says so when there was more. */
class Capture {
  readonly #decoder = new StringDecoder();
  #text = '';

  add(chunk: Buffer): void {
    if (this.#text.length <= LIMITS.taskOutputBytes) this.#text += this.#decoder.write(chunk);
  }

  text(): string {
    const whole = this.#text + this.#decoder.end();
    const notice = `\n[output cut at the limit of ${formatBytes(LIMITS.taskOutputBytes)}]\n`;
    let [text, length] = [whole, whole.length];
    // The limit is on JSON, where one character takes up to six bytes.
    for (let size = jsonBytes(text); size > LIMITS.taskOutputBytes; size = jsonBytes(text)) {
      length -= Math.ceil((size - LIMITS.taskOutputBytes) / 6);
      text = cut(whole, length) + notice;
    }
    return text;
  }
}
