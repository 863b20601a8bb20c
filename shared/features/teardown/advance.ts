import { WispError } from '../../contract/errors.ts';
import { SECOND } from '../../contract/text/duration.ts';
import { transact } from '../../kernel/change.ts';
import type { Context } from '../../kernel/context.ts';
import type { WorkKey } from '../../kernel/marks.ts';
import { EarlierReading } from '../../kernel/store/earlier-reading.ts';
import { readOne } from '../../kernel/store/reading.ts';
import type { Trace } from '../../kernel/trace.ts';
import { isRemoved, models } from '../../records/entities/model.ts';
import { isEmpty, loadForPlanning, type ModelState } from '../../records/state/state.ts';
import type { WorkerContext } from '../context.ts';
import { forcedDeadline, isPastForcedDeadline, startAttempt } from './destroy.ts';
import { nextDeadline, planRemovals, RELIES_ON_EARLIER_STEPS } from './plan.ts';
import type { Step } from './step.ts';
import { applySteps, type Basis } from './steps.ts';

/** Well inside a function's timeout. What is left is done by the next run. */
const TIME_BUDGET = 20 * SECOND;
const STEPS_PER_BATCH = 60;

export interface Advance {
  /** As last read. */
  state: ModelState;
  /** When more can be done without anything else changing. It is in the past if the time ran out. */
  dueAt: number | undefined;
}

/** Plans and takes removal steps until none is left. Any number of workers may do this at once. */
export async function advanceRemovals(context: Context, uuid: string): Promise<Advance | undefined> {
  let stopAt: number | undefined;
  for (;;) {
    const model = await readOne(context.store, models.key(uuid));
    if (!model) return undefined;
    // Whichever hook or cloud ended the last wait, what comes next is the destroy's doing.
    context.trace.follow(model.destruction?.correlationId);
    const { state, items } = await loadForPlanning(context.store, model);
    const now = context.now();
    // Counted from here, or a model that is slow to read would never get to a step.
    stopAt ??= now + TIME_BUDGET;
    // At a forced deadline the state machine removes the model first, and counts what is left at that moment.
    if (isPastForcedDeadline(model, now) && !isRemoved(model)) return { state, dueAt: undefined };
    const steps = planRemovals(state, now);
    if (steps.length === 0) return { state, dueAt: nextDeadline(state, now) };
    const pauseAt = isRemoved(model) ? stopAt : Math.min(stopAt, forcedDeadline(model));
    await takeSteps(context, { state, reading: new EarlierReading(items) }, steps, pauseAt);
    if (context.now() >= stopAt) return { state, dueAt: now };
  }
}

/** A step that cannot commit is thrown in the end, but first the steps that cannot depend on it are taken. */
async function takeSteps(context: Context, basis: Basis, steps: Step[], stopAt: number): Promise<void> {
  let size = STEPS_PER_BATCH;
  for (let next = 0; next < steps.length && context.now() < stopAt; ) {
    const batch = steps.slice(next, next + size);
    try {
      const taken = await transact(context, (change) => applySteps(change, basis, batch));
      next += taken;
      countSteps(context.trace, batch.slice(0, taken));
      // The records of a step that does not fit are read in vain.
      size = taken < batch.length ? taken + 1 : Math.min(2 * size, STEPS_PER_BATCH);
    } catch (error) {
      if (!(error instanceof WispError)) throw error;
      // Fewer steps are fewer bytes, and less for busy agents to conflict with.
      size = Math.ceil(batch.length / 4);
      if (batch.length > 1) continue;
      const independent = steps
        .slice(next + 1)
        .filter(({ action }) => !RELIES_ON_EARLIER_STEPS.includes(action));
      await takeSteps(context, basis, independent, stopAt);
      throw error;
    }
  }
}

/** Steps are logged as counts by action, so that a run's line is as short for 10,000 units as for one. */
function countSteps(trace: Trace, steps: Step[]): void {
  const counts: Record<string, number> = { ...Object(trace.fields.steps) };
  for (const { action } of steps) counts[action] = (counts[action] ?? 0) + 1;
  trace.note({ steps: counts });
  trace.isRoutine = false;
}

/** Runs whenever something that a removal may wait for has happened. */
export async function continueRemovals(
  context: WorkerContext,
  { model }: WorkKey,
): Promise<number | undefined> {
  const advance = await advanceRemovals(context, model);
  if (advance?.state.model.destruction && isEmpty(advance.state)) await finishEmptiedModel(context, model);
  return advance?.dueAt;
}

/** The running attempt may be deep in a wait, or may have given up. A new one ends the destroy at once. */
function finishEmptiedModel(context: Context, uuid: string): Promise<void> {
  return transact(context, async (change) => {
    const model = await change.get(models.key(uuid));
    if (!model?.destruction || isRemoved(model) || model.destruction.emptied) return;
    startAttempt(change, model, { ...model.destruction, emptied: true });
  });
}
