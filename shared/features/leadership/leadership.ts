import { applicationOf } from '../../contract/names.ts';
import type { Change } from '../../kernel/change.ts';
import { MAX_WRITES } from '../../kernel/store/store.ts';
import { leaders } from '../../records/entities/leader.ts';
import { presences } from '../../records/entities/machine.ts';
import { runningTask } from '../../records/entities/task.ts';
import { type Unit, units } from '../../records/entities/unit.ts';
import { applicationRemoval, unitRemoval } from '../../records/state/lineage.ts';
import type { ModelState } from '../../records/state/state.ts';

/** A unit that is leaving leads only when its whole application is, so that teardown hooks have a leader. */
export function mayLead(state: ModelState, unit: Unit): boolean {
  return !unitRemoval(state, unit) || applicationRemoval(state, applicationOf(unit.name)) !== undefined;
}

/**
 * Makes the unit leader if no lease is in force, and says whether it leads. The caller must just have renewed the
 * heartbeat of the unit's machine, and must claim for one unit at a time.
 */
export async function claimIfFree(change: Change, state: ModelState, unit: Unit): Promise<boolean> {
  const model = state.model.uuid;
  const key = leaders.key(model, applicationOf(unit.name));
  const leader = await change.get(key);
  if (leader?.unit === unit.name) return true;
  if (!mayLead(state, unit)) return false;
  const leaderMachine = leader?.unit === undefined ? undefined : leader.machine;
  const lease = leaderMachine === undefined ? undefined : presences.key(model, leaderMachine);
  const heldUntil =
    leader?.unit === undefined ? leader?.vacantUntil : lease && (await change.get(lease))?.leaseUntil;
  if (leaderMachine === unit.machine || (heldUntil ?? 0) > change.now) return false;
  // A claim that does not fit in this commit is made by the next poll.
  if (change.size > MAX_WRITES / 2) return false;
  // If the old leader's heartbeat lands first, this commit fails. If it lands later, that poll sees the new leader.
  if (lease) change.guard(lease);
  change.guard(units.key(model, unit.name));
  change.put(key, { unit: unit.name, machine: unit.machine });
  return true;
}

/** Ends the unit's leadership, if it has it. While it runs a hook or task, nobody may follow until its lease is over. */
export async function resign(change: Change, model: string, unit: Unit): Promise<void> {
  const key = leaders.key(model, applicationOf(unit.name));
  // Guarded even when another unit leads, or a concurrent claim by this unit could outlive the unit itself.
  const leader = await change.get(key);
  change.guard(key);
  if (leader?.unit !== unit.name) return;
  if (unit.run || runningTask(unit))
    change.put(key, { vacantUntil: change.now + change.context.settings['agent-lost-after'] });
  else change.delete(key);
}
