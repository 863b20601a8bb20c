import pLimit from 'p-limit';
import { messageOf } from '../../../shared/contract/errors.ts';
import { SECOND } from '../../../shared/contract/text/duration.ts';
import type { Database, Section } from '../database.ts';
import { logFault, type Observer } from '../observer.ts';
import { ServiceError } from '../service.ts';
import { slept } from '../sleep.ts';
import type { Machine } from './machine.ts';

export interface Execution {
  arn: string;
  machineArn: string;
  input: string;
  startedAt: number;
  status: 'RUNNING' | 'SUCCEEDED' | 'FAILED' | 'ABORTED';
  /** The state to run next, its input and when it was entered. After the last state, `data` is the output. */
  state: string;
  data: unknown;
  enteredAt: number;
  historyEvents: number;
  /** What AWS would bill: the states that it has entered, with its start and end. */
  transitions: number;
  stoppedAt?: number;
  error?: string | undefined;
  cause?: string | undefined;
}

export const MAX_DATA_BYTES = 256 * 1024;
const MAX_HISTORY_EVENTS = 25_000;
const STORE_RETRY = SECOND;
/** For each machine, so that frequent timers do not push out the rare destroy. */
export const KEPT_EXECUTIONS = 1000;

/** Runs executions, and stores each after every state. A state that a crash cuts short runs again. */
export class Executions {
  private readonly machines: Map<string, Machine>;
  private readonly observer: Observer;
  private readonly records: Section<Execution>;
  private readonly running = new Map<string, { execution: Execution; stop: AbortController }>();
  /** By machine, oldest first. */
  private readonly ended = new Map<string, string[]>();
  private readonly inTurn = pLimit(1);

  constructor(machines: Map<string, Machine>, database: Database, observer: Observer) {
    this.machines = machines;
    this.observer = observer;
    this.records = database.section('executions');
  }

  resume(): Promise<void> {
    return this.inTurn(async () => {
      const all = await this.records.read.values().all();
      all.sort((a, b) => (a.stoppedAt ?? 0) - (b.stoppedAt ?? 0));
      for (const execution of all) {
        if (execution.status === 'RUNNING') this.launch(execution);
        else await this.remember(execution);
      }
    });
  }

  /** Leaves running executions stored as they are, for the next start. */
  suspend(): Promise<void> {
    return this.inTurn(() => {
      for (const { stop } of this.running.values()) stop.abort();
    });
  }

  async describe(arn: string): Promise<Execution> {
    const execution = await this.records.read.get(arn);
    if (!execution) throw new ServiceError('ExecutionDoesNotExist', `Execution Does Not Exist: '${arn}'`);
    return execution;
  }

  /** A repeat is answered like the first call only while that execution runs with the same input. */
  start(machineArn: string, arn: string, input: string): Promise<Execution> {
    return this.inTurn(async () => {
      const { startAt: state } = this.machine(machineArn);
      const existing = await this.records.read.get(arn);
      if (existing?.status === 'RUNNING' && existing.input === input) return existing;
      if (existing) throw new ServiceError('ExecutionAlreadyExists', `Execution Already Exists: '${arn}'`);
      const now = Date.now();
      const position = { state, data: JSON.parse(input), enteredAt: now, historyEvents: 1, transitions: 3 };
      const execution: Execution = { arn, machineArn, input, startedAt: now, status: 'RUNNING', ...position };
      await this.records.put(arn, execution);
      this.launch(execution);
      return execution;
    });
  }

  /** A task in flight runs on, as on AWS, but its result is dropped. */
  async stop(arn: string, error: string | undefined, cause: string | undefined): Promise<Execution> {
    await this.update(arn, { status: 'ABORTED', error, cause });
    return this.describe(arn);
  }

  private machine(arn: string): Machine {
    const machine = this.machines.get(arn);
    if (!machine)
      throw new ServiceError('StateMachineDoesNotExist', `State Machine Does Not Exist: '${arn}'`);
    return machine;
  }

  private launch(execution: Execution): void {
    const stop = new AbortController();
    this.running.set(execution.arn, { execution, stop });
    void this.drive(execution, stop.signal);
  }

  private async drive(execution: Execution, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const changes = await this.advance(execution, signal).catch((error): Partial<Execution> => {
        if (!signal.aborted) logFault(this.observer, `${execution.arn} failed in ${execution.state}`, error);
        return { status: 'FAILED', error: (error as Error).name, cause: messageOf(error) };
      });
      await this.store(execution.arn, changes, signal);
    }
  }

  /** On AWS an execution never ends for want of a disk, so here it waits for one. */
  private async store(arn: string, changes: Partial<Execution>, signal: AbortSignal): Promise<void> {
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        return await this.update(arn, changes);
      } catch (error) {
        if (failures === 0) logFault(this.observer, `cannot store the state of ${arn}`, error);
        await slept(STORE_RETRY, signal);
      }
    }
  }

  private async advance(execution: Execution, signal: AbortSignal): Promise<Partial<Execution>> {
    const machine = this.machine(execution.machineArn);
    const historyEvents = execution.historyEvents + machine.historyEvents(execution.state);
    if (historyEvents > MAX_HISTORY_EVENTS) {
      throw new ServiceError('States.Runtime', `The execution reached ${MAX_HISTORY_EVENTS} history events`);
    }
    const wait = (await machine.waitSeconds(execution.state, execution.data, signal)) * SECOND;
    await slept(Math.min(wait, execution.enteredAt + wait - Date.now()), signal);
    const { next, data } = await machine.step(execution.state, execution.data, signal);
    if (Buffer.byteLength(JSON.stringify(data)) > MAX_DATA_BYTES) {
      throw new ServiceError(
        'States.DataLimitExceeded',
        `A state's output is at most ${MAX_DATA_BYTES} bytes`,
      );
    }
    if (next === undefined) return { status: 'SUCCEEDED', data };
    return {
      state: next,
      data,
      enteredAt: Date.now(),
      historyEvents,
      transitions: execution.transitions + 1,
    };
  }

  /** Does nothing to an execution that has ended or been suspended. */
  private update(arn: string, changes: Partial<Execution>): Promise<void> {
    return this.inTurn(async () => {
      const live = this.running.get(arn);
      if (!live || live.stop.signal.aborted) return;
      const updated = { ...live.execution, ...changes };
      if (updated.status !== 'RUNNING') updated.stoppedAt = Date.now();
      await this.records.put(arn, updated);
      Object.assign(live.execution, updated);
      if (updated.status === 'RUNNING') return;
      live.stop.abort();
      this.running.delete(arn);
      await this.remember(updated);
    });
  }

  private async remember({ arn, machineArn }: Execution): Promise<void> {
    const ended = this.ended.get(machineArn) ?? [];
    this.ended.set(machineArn, ended);
    ended.push(arn);
    await Promise.all(ended.splice(0, ended.length - KEPT_EXECUTIONS).map((old) => this.records.delete(old)));
  }
}
