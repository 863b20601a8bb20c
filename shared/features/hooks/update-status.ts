import type { Unit } from '../../records/entities/unit.ts';
import { unitRemoval } from '../../records/state/lineage.ts';
import type { ModelState } from '../../records/state/state.ts';
import { updateStatusInterval } from '../models/hook-options.ts';

// update-status is the one hook that a quiet model runs, so it sets what such a model costs. A routine run of it writes
// the unit's record as it begins and as it ends, and changes nothing that would cause another request.

/** Undefined while the unit gets no update-status. */
export function updateStatusDueAt(state: ModelState, unit: Unit): number | undefined {
  if (unit.phase !== 'started' || unitRemoval(state, unit)) return undefined;
  return (unit.statusUpdatedAt ?? unit.idleSince) + updateStatusInterval(state.model);
}

/** Whether the unit is running update-status. A retry is not routine, because it may end an error. */
export function isInRoutineRun({ run, failure }: Unit): boolean {
  return run?.hook.kind === 'update-status' && !failure;
}

/**
 * The unit's record without the fields that a routine run changes, for a poll to compare. Any other run moves
 * `idleSince`, so the result never returns to an earlier value.
 */
export function withoutRoutineRuns(unit: Unit): Partial<Unit> {
  const { run, lastRun: _id, statusUpdatedAt: _time, ...rest } = unit;
  return run && !isInRoutineRun(unit) ? { ...rest, run } : rest;
}
