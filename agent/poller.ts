import type { Input } from '../shared/contract/api/routes/index.ts';
import type { PolledUnit, PollReply } from '../shared/contract/api/schemas/hook.ts';
import type { PolledTask } from '../shared/contract/api/schemas/polled-task.ts';
import { messageOf } from '../shared/contract/errors.ts';
import type { AgentConfig } from '../shared/contract/host/machine-directory.ts';
import type { Controller } from './controller.ts';
import { Listener } from './listener.ts';
import { report } from './report.ts';
import { Bell, backoffMs, pause } from './waiting.ts';

/** `sentAt` is on the monotonic clock. */
export type ActivePoll = Extract<PollReply, { state: 'active' }> & { sentAt: number };
export type Tombstone = Extract<PollReply, { state: 'removed' }>;

/** Charms expect a true `is-leader` to hold for this long. With a short lease, the margin is half of the lease. */
const LEADERSHIP_MARGIN_MS = 30_000;

const LONGEST_BACKOFF_MS = 30_000;
/** A stream of wake-ups brings no more polls than one in this time. */
const WAKE_UP_SPACING_MS = 200;

/** Heeds one poll at a time, so the latest reply is never older than the one before it. */
export class Poller {
  /** Rings after each poll. */
  readonly polled = new Bell();
  readonly #hurried = new Bell();
  readonly #controller: Controller;
  readonly #config: AgentConfig;
  #listener: Listener | undefined;
  #woken = false;
  #wokenAt = -Infinity;
  #onPoll: (poll: ActivePoll) => void = () => {};
  /** When the next poll is due, on the monotonic clock. It is unset while a poll is on its way. */
  #dueAt: number | undefined;
  #latest: ActivePoll | undefined;
  #wanted = false;
  #endedTasks: number[] = [];

  constructor(controller: Controller, config: AgentConfig) {
    this.#controller = controller;
    this.#config = config;
  }

  /** Polls until the machine is removed. */
  async run(onPoll: (poll: ActivePoll) => void): Promise<Tombstone> {
    this.#onPoll = onPoll;
    const removed = new AbortController();
    for (;;) {
      const reply = await this.#pollUntilAnswered();
      if (reply.state === 'removed') {
        removed.abort();
        return reply;
      }
      this.#accept(reply);
      if (reply.socketUrl !== undefined) this.#listener ??= this.#listen(removed.signal);
      await this.#untilDue();
      this.#dueAt = undefined;
    }
  }

  #accept(poll: ActivePoll): void {
    this.#latest = poll;
    this.#dueAt = performance.now() + poll.pollInMs;
    this.#onPoll(poll);
    this.polled.ring();
    this.#hurried.ring();
  }

  async #untilDue(): Promise<void> {
    const hurried = (): boolean => this.#wanted || this.#woken;
    while (!hurried() && this.#dueIn() > 0) {
      const seen = this.#latest;
      await this.#hurried.until(() => hurried() || this.#latest !== seen, undefined, this.#dueIn());
    }

    if (!this.#woken) return;
    const tooSoonBy = this.#wokenAt + WAKE_UP_SPACING_MS - performance.now();
    if (tooSoonBy > 0) await this.#hurried.until(() => this.#wanted, undefined, tooSoonBy);
    this.#wokenAt = performance.now();
  }

  #listen(signal: AbortSignal): Listener {
    const listener = new Listener(
      () => ({
        url: new URL(this.#latest?.socketUrl ?? '', this.#controller.url),
        token: this.#config.token,
        proxy: this.#config.proxy,
      }),
      () => {
        this.#woken = true;
        this.#hurried.ring();
      },
    );
    void listener.run(signal);
    return listener;
  }

  #dueIn(): number {
    return (this.#dueAt ?? 0) - performance.now();
  }

  /** Lets another request carry the next poll, once that is half due. So a quiet agent's update-status serves as its poll. */
  async carry<Reply extends { poll?: PollReply | undefined }>(
    send: (poll: Input<'poll'> | undefined) => Promise<Reply>,
  ): Promise<Reply> {
    const [seen, sentAt] = [this.#latest, performance.now()];
    const isUndisturbed = (): boolean => this.#dueAt !== undefined && this.#latest === seen;
    if (!seen || !isUndisturbed() || this.#dueIn() > seen.pollInMs / 2) return send(undefined);
    const reply = await send({ cursor: seen.cursor, listening: this.listening });
    // Of two polls that overlap, either may have been answered first, so the carried one is dropped.
    if (reply.poll?.state === 'active' && isUndisturbed()) this.#accept({ ...reply.poll, sentAt });
    return reply;
  }

  get listening(): boolean {
    return this.#listener?.listening ?? false;
  }

  /** For after a unit's hooks, since an agent is not woken for its own changes. A lone unit has no neighbour to tell. */
  pollIfConcerned(): void {
    if (!this.listening || this.#latest?.units.length !== 1) this.pollNow();
  }

  pollNow(): void {
    this.#wanted = true;
    this.#hurried.ring();
  }

  unit(name: string): PolledUnit | undefined {
    return this.#latest?.units.find((unit) => unit.name === name);
  }

  unitNames(): string[] {
    return this.#latest?.units.map(({ name }) => name) ?? [];
  }

  /** Oldest first. */
  tasks(): PolledTask[] {
    return (this.#latest?.tasks ?? []).filter(({ id }) => !this.#endedTasks.includes(id));
  }

  /** Hides a task that the latest poll, or one on its way, still lists. */
  taskEnded(task: number): void {
    const listed = new Set(this.#latest?.tasks.map(({ id }) => id));
    this.#endedTasks = [...this.#endedTasks.filter((id) => listed.has(id)), task];
    this.pollNow();
  }

  hasPolledSince(time: number): boolean {
    return this.#latest !== undefined && this.#latest.sentAt > time;
  }

  /**
   * Whether the unit leads. True needs a lease with its margin left, and false a poll sent after `since`; until
   * then it polls.
   */
  async leads(name: string, since: number, signal: AbortSignal): Promise<boolean> {
    for (;;) {
      const leader = this.unit(name)?.leader;
      if (leader && this.#hasSafeLease()) return true;
      if (!leader && this.hasPolledSince(since)) return false;
      const seen = this.#latest;
      this.pollNow();
      await this.polled.until(() => this.#latest !== seen, signal);
    }
  }

  #hasSafeLease(): boolean {
    const { sentAt = 0, leaseMs = 0 } = this.#latest ?? {};
    return performance.now() < sentAt + leaseMs - Math.min(LEADERSHIP_MARGIN_MS, leaseMs / 2);
  }

  async #pollUntilAnswered(): Promise<ActivePoll | Tombstone> {
    let cursor = this.#latest?.cursor;
    for (let failures = 0; ; failures++) {
      this.#wanted = false;
      this.#woken = false;
      const sentAt = performance.now();
      try {
        const reply = await this.#controller.once('poll', { cursor, listening: this.listening });
        this.#checkIdentity(reply);
        if (failures > 0) report('the controller answers again');
        return reply.state === 'active' ? { ...reply, sentAt } : reply;
      } catch (error) {
        report(messageOf(error));
        cursor = undefined;
        await pause(backoffMs(failures, this.#longestBackoff()));
      }
    }
  }

  /**
   * A longer wait would make a healthy machine look lost once the controller is back. A leader with a lease to keep
   * tries more often, since it shares the gateway's throttle with every busy agent.
   */
  #longestBackoff(): number {
    const { units = [], sentAt = 0, leaseMs = LONGEST_BACKOFF_MS } = this.#latest ?? {};
    const holdsLease = units.some(({ leader }) => leader) && performance.now() < sentAt + leaseMs;
    return Math.min(LONGEST_BACKOFF_MS, leaseMs / (holdsLease ? 50 : 8));
  }

  #checkIdentity({ controllerUuid, modelUuid, machine }: PollReply): void {
    const own = this.#config;
    if (controllerUuid === own.controllerUuid && modelUuid === own.modelUuid && machine === own.machine)
      return;
    throw new Error(
      `cannot poll: the reply is for machine ${machine} of model ${modelUuid} on controller ${controllerUuid}, which this is not`,
    );
  }
}
