import pLimit from 'p-limit';
import type { Bus } from '../bus.ts';
import type { Database, Section } from '../database.ts';
import { logFault, needsOf, type Observer } from '../observer.ts';
import { periodOf } from '../rate.ts';
import { ServiceError } from '../service.ts';
import { slept } from '../sleep.ts';
import { ACCOUNT, REGION } from '../template.ts';
import type { ScheduleDefinition } from './requests.ts';

export const SCHEDULER_PRINCIPAL = 'scheduler.amazonaws.com';

export interface StoredSchedule {
  definition: ScheduleDefinition;
  dueAt: number;
}

export function keyOf({ GroupName, Name }: { GroupName: string; Name: string }): string {
  return `${GroupName}/${Name}`;
}

/** Scheduler's schedules. When each is next due is stored before it fires, so no restart quickens one. */
export class Timetable {
  private readonly stored: Section<StoredSchedule>;
  private readonly running = new Map<string, AbortController>();
  /** Without turns, storing a due time could bring back a schedule that was just deleted. */
  private readonly inTurn = pLimit(1);
  private readonly bus: Bus;
  private readonly observer: Observer;

  constructor(database: Database, bus: Bus, observer: Observer) {
    this.stored = database.section('scheduler');
    this.bus = bus;
    this.observer = observer;
  }

  resume(): Promise<void> {
    return this.inTurn(async () => {
      for (const schedule of await this.stored.read.values().all()) this.run(schedule);
    });
  }

  suspend(): Promise<void> {
    return this.inTurn(() => {
      for (const running of this.running.values()) running.abort();
    });
  }

  /** It fires at once, as one without a start date does on AWS. */
  add(definition: ScheduleDefinition): Promise<void> {
    periodOf(definition.ScheduleExpression);
    return this.inTurn(async () => {
      const existing = await this.stored.read.get(keyOf(definition));
      if (existing) {
        // The SDK repeats its token when it repeats a request.
        if (definition.ClientToken && existing.definition.ClientToken === definition.ClientToken) return;
        throw new ServiceError('ConflictException', `Schedule ${definition.Name} already exists.`, 409);
      }
      const schedule = { definition, dueAt: Date.now() };
      await this.stored.put(keyOf(definition), schedule);
      this.run(schedule);
    });
  }

  remove(key: string): Promise<void> {
    return this.inTurn(async () => {
      if (!(await this.stored.read.has(key))) {
        throw new ServiceError('ResourceNotFoundException', `Schedule ${key} does not exist.`, 404);
      }
      await this.stored.delete(key);
      this.running.get(key)?.abort();
      this.running.delete(key);
    });
  }

  async definitionsAfter(key: string): Promise<ScheduleDefinition[]> {
    return (await this.stored.read.values({ gt: key }).all()).map(({ definition }) => definition);
  }

  /** Fires every schedule now, and resolves when their targets are done. */
  async fireAll(): Promise<void> {
    await Promise.all((await this.definitionsAfter('')).map((definition) => this.fire(definition)));
  }

  private run(schedule: StoredSchedule): void {
    const key = keyOf(schedule.definition);
    if (this.running.has(key)) return;
    const running = new AbortController();
    this.running.set(key, running);
    void this.repeat(schedule, running.signal);
  }

  private async repeat({ definition, dueAt }: StoredSchedule, signal: AbortSignal): Promise<void> {
    const period = periodOf(definition.ScheduleExpression);
    // A stored time that is further off than a period means that the clock was set back.
    for (let wait = Math.min(dueAt - Date.now(), period); await slept(wait, signal); wait = period) {
      await this.inTurn(async () => {
        if (signal.aborted) return;
        await this.stored
          .put(keyOf(definition), { definition, dueAt: Date.now() + period })
          .catch((error) => logFault(this.observer, 'cannot store a schedule', error));
        this.fire(definition).catch((error) => logFault(this.observer, 'cannot fire a schedule', error));
      });
    }
  }

  private async fire({ GroupName, Target }: ScheduleDefinition): Promise<void> {
    needsOf(this.observer, SCHEDULER_PRINCIPAL)('sts:AssumeRole', Target.RoleArn, {
      'aws:SourceAccount': ACCOUNT,
      'aws:SourceArn': `arn:aws:scheduler:${REGION}:${ACCOUNT}:schedule-group/${GroupName}`,
    });
    const entry = { ...Target.EventBridgeParameters, EventBusName: Target.Arn, Detail: Target.Input };
    await this.bus.deliver(entry, needsOf(this.observer, Target.RoleArn));
  }
}
