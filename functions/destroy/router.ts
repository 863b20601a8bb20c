import middy, { type MiddyfiedHandler } from '@middy/core';
import * as z from 'zod';
import { DESTROY_TASKS, type DestroyDecision } from '../../shared/contract/stack/wiring.ts';
import type { DestroyContext } from '../../shared/features/context.ts';
import { runDestroyTask } from '../../shared/features/teardown/workflow.ts';
import { logFailures } from '../log-failures.ts';

const taskInput = z.object({ task: z.enum(DESTROY_TASKS), model: z.uuid(), attempt: z.int().positive() });

export function createDestroy(context: DestroyContext): MiddyfiedHandler<unknown, DestroyDecision> {
  return middy(async (event: unknown): Promise<DestroyDecision> => {
    const { task, ...input } = taskInput.parse(event);
    return runDestroyTask(context, task, input);
  }).use(logFailures(context.log));
}
