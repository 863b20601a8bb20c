// How a unit catches up with a reboot or a new address of its machine.

import type { Change } from '../../kernel/change.ts';
import { saveUnit, type Unit } from '../../records/entities/unit.ts';
import { unitRemoval } from '../../records/state/lineage.ts';
import type { ModelState } from '../../records/state/state.ts';
import { publishAddress } from '../relations/bags.ts';

/** Each takes an item of the transaction, and may be as large as an item can be. */
const RELATIONS_AT_ONCE = 8;

export function bootOf(state: ModelState, unit: Unit): string | undefined {
  return state.machines.get(unit.machine)?.boot;
}

/** Whether the unit's machine has restarted since the unit last ran `start`. */
export function owesRestart(state: ModelState, unit: Unit): boolean {
  const boot = bootOf(state, unit);
  return unit.phase === 'started' && boot !== undefined && boot !== unit.startedInBoot;
}

export function hasMoved(state: ModelState, unit: Unit): boolean {
  return state.machines.get(unit.machine)?.moves !== unit.seenMoves;
}

/** Takes one step after a move, and says whether it did. Once all relations have the address, config-changed is due. */
export async function followMove(
  change: Change,
  state: ModelState,
  unit: Unit,
  address: string,
): Promise<boolean> {
  if (!hasMoved(state, unit) || unitRemoval(state, unit)) return false;
  const model = state.model.uuid;
  let published = 0;
  for (const id of Object.keys(unit.relations)) {
    const relation = state.relations.get(id);
    if (relation && (await publishAddress(change, model, unit, relation, address))) published++;
    if (published === RELATIONS_AT_ONCE) return true;
  }
  saveUnit(change, model, { ...unit, seenMoves: state.machines.get(unit.machine)?.moves, moved: true });
  return true;
}
