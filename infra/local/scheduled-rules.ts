import { eventOf, type RuleProperties, targetsOf } from './bus.ts';
import type { Database, Section } from './database.ts';
import type { Functions } from './function.ts';
import { logFault, type Observer } from './observer.ts';
import { periodOf } from './rate.ts';
import { slept } from './sleep.ts';
import type { ResolvedTemplate } from './template.ts';

interface Schedule {
  logicalId: string;
  period: number;
  fire(): Promise<unknown>;
}

/** The template's scheduled rules. When each is next due is stored, so that restarts cannot starve one. */
export class ScheduledRules {
  private readonly schedules: Schedule[];
  private readonly dueAt: Section<number>;

  constructor(template: ResolvedTemplate, functions: Functions, database: Database) {
    this.dueAt = database.section('schedules');
    this.schedules = template
      .ofType<RuleProperties>('AWS::Events::Rule')
      .flatMap(({ logicalId, properties }) => {
        if (!properties.ScheduleExpression) return [];
        const deliver = targetsOf(properties, functions);
        const fire = (): Promise<unknown> => deliver(eventOf('aws.events', 'Scheduled Event', {}));
        return [{ logicalId, period: periodOf(properties.ScheduleExpression), fire }];
      });
  }

  async start(observer: Observer, signal: AbortSignal): Promise<void> {
    for (const schedule of this.schedules) {
      // A stored time that is further off than a period means that the clock was set back.
      const latest = Date.now() + schedule.period;
      const first = Math.min((await this.dueAt.read.get(schedule.logicalId)) ?? latest, latest);
      await this.store(schedule, first, observer);
      void this.repeat(schedule, first, observer, signal);
    }
  }

  /** Fires every schedule now, and resolves when their targets are done. */
  async fireAll(): Promise<void> {
    await Promise.all(this.schedules.map((schedule) => schedule.fire()));
  }

  private async repeat(
    schedule: Schedule,
    first: number,
    observer: Observer,
    signal: AbortSignal,
  ): Promise<void> {
    let wait = Math.max(0, first - Date.now());
    while (await slept(wait, signal)) {
      wait = schedule.period;
      void schedule.fire();
      await this.store(schedule, Date.now() + wait, observer);
    }
  }

  /** The sweep has to run on a full disk too. */
  private store({ logicalId }: Schedule, dueAt: number, observer: Observer): Promise<void> {
    return this.dueAt
      .put(logicalId, dueAt)
      .catch((error) => logFault(observer, 'cannot store a schedule', error));
  }
}
