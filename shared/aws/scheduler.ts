import {
  CreateScheduleCommand,
  DeleteScheduleCommand,
  paginateListSchedules,
  type SchedulerClient,
} from '@aws-sdk/client-scheduler';
import { EVENT_SOURCE, type Tick, WORKER_EVENTS } from '../contract/stack/wiring.ts';
import type { Schedules } from '../kernel/context.ts';
import { unless } from '../kernel/sdk-errors.ts';

export interface ScheduleWiring {
  group: string;
  roleArn: string;
  busArn: string;
}

/** Each schedule puts a tick on the bus every minute, which is as often as one can fire. */
export class Scheduler implements Schedules {
  readonly #client: SchedulerClient;
  readonly #wiring: ScheduleWiring;

  constructor(client: SchedulerClient, wiring: ScheduleWiring) {
    this.#client = client;
    this.#wiring = wiring;
  }

  async list(controller?: string): Promise<Tick[]> {
    const ticks: Tick[] = [];
    const input = { GroupName: this.#wiring.group, NamePrefix: controller };
    for await (const page of paginateListSchedules({ client: this.#client }, input)) {
      ticks.push(...(page.Schedules ?? []).flatMap(({ Name = '' }) => tickNamed(Name) ?? []));
    }
    return ticks;
  }

  async create({ controller, generation }: Tick): Promise<void> {
    const command = new CreateScheduleCommand({
      ...this.#at({ controller, generation }),
      ScheduleExpression: 'rate(1 minute)',
      FlexibleTimeWindow: { Mode: 'OFF' },
      Target: {
        Arn: this.#wiring.busArn,
        RoleArn: this.#wiring.roleArn,
        EventBridgeParameters: { Source: EVENT_SOURCE, DetailType: WORKER_EVENTS.tick },
        Input: JSON.stringify({ controller, generation }),
        // The next tick does all that a lost one would have.
        RetryPolicy: { MaximumRetryAttempts: 0 },
      },
    });
    await unless('ConflictException', this.#client.send(command));
  }

  async delete(tick: Tick): Promise<void> {
    await unless('ResourceNotFoundException', this.#client.send(new DeleteScheduleCommand(this.#at(tick))));
  }

  #at({ controller, generation }: Tick): { GroupName: string; Name: string } {
    return { GroupName: this.#wiring.group, Name: `${controller}.${generation}` };
  }
}

/** A schedule that Wisp did not name is not Wisp's to delete. */
function tickNamed(name: string): Tick | undefined {
  const [, controller, generation] = /^([0-9a-f-]{36})\.([0-9a-f]{12})$/.exec(name) ?? [];
  return controller && generation ? { controller, generation } : undefined;
}
