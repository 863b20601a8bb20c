import middy, { type MiddyfiedHandler } from '@middy/core';
import * as z from 'zod';
import { WORKER_EVENTS } from '../../shared/contract/stack/wiring.ts';
import type { WorkerContext } from '../../shared/features/context.ts';
import { handleTick } from '../../shared/features/cross-model/schedule.ts';
import { wakeAgents } from '../../shared/features/wake-ups/deliver.ts';
import { wakeAgentsDetail } from '../../shared/features/wake-ups/watchers.ts';
import { work } from '../../shared/kernel/marks.ts';
import { runWork } from '../../shared/loops/runner.ts';
import { type Health, recoverAfterStart, sweep } from '../../shared/loops/sweep.ts';
import { logFailures } from '../log-failures.ts';

const workerEvent = z.discriminatedUnion('detail-type', [
  z.object({ 'detail-type': z.literal(WORKER_EVENTS.work), detail: work }),
  z.object({ 'detail-type': z.literal(WORKER_EVENTS.agents), detail: wakeAgentsDetail }),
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
    if (event['detail-type'] === WORKER_EVENTS.agents) return wakeAgents(context, event.detail.watchers);
    if (event['detail-type'] === WORKER_EVENTS.tick) return handleTick(context, event.detail);
    publish(
      await (event['detail-type'] === WORKER_EVENTS.sweep ? sweep(context) : recoverAfterStart(context)),
    );
  }).use(logFailures(context.log));
}
