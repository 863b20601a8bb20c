import middy, { type MiddyfiedHandler } from '@middy/core';
import * as z from 'zod';
import type { WorkerContext } from '../../shared/controller/context.ts';
import { WORKER_EVENTS } from '../../shared/controller/wiring.ts';
import { handleTick } from '../../shared/remote/schedule.ts';
import { audience } from '../../shared/wake/audience.ts';
import { wakeAgents } from '../../shared/wake/deliver.ts';
import { work } from '../../shared/work/marks.ts';
import { runWork } from '../../shared/work/runner.ts';
import { type Health, recoverAfterStart, sweep } from '../../shared/work/sweep.ts';
import { logFailures } from '../log-failures.ts';

const workerEvent = z.discriminatedUnion('detail-type', [
  z.object({ 'detail-type': z.literal(WORKER_EVENTS.work), detail: work }),
  z.object({ 'detail-type': z.literal(WORKER_EVENTS.agents), detail: audience }),
  z.object({
    'detail-type': z.literal(WORKER_EVENTS.tick),
    detail: z.object({ controller: z.uuid(), generation: z.string() }),
  }),
  z.object({ 'detail-type': z.literal([WORKER_EVENTS.sweep, WORKER_EVENTS.hostStarted]) }),
]);

export function createWorker(
  context: WorkerContext,
  publish: (health: Health) => void,
): MiddyfiedHandler<unknown, void> {
  return middy(async (input: unknown): Promise<void> => {
    const event = workerEvent.parse(input);
    if (event['detail-type'] === WORKER_EVENTS.work) return runWork(context, event.detail);
    if (event['detail-type'] === WORKER_EVENTS.agents) return wakeAgents(context, event.detail.subjects);
    if (event['detail-type'] === WORKER_EVENTS.tick) return handleTick(context, event.detail);
    publish(
      await (event['detail-type'] === WORKER_EVENTS.sweep ? sweep(context) : recoverAfterStart(context)),
    );
  }).use(logFailures(context.log));
}
