import { holdsMachine } from '../api/schemas/polled-task.ts';
import type { ModelState } from '../model/state.ts';
import type { Unit } from '../unit/unit.ts';
import type { OpenTask } from './task.ts';

/** The running task that a unit's hooks wait for: its own, or one that has the whole machine. */
export function taskAhead(state: ModelState, unit: Unit): OpenTask | undefined {
  const machine = state.machines.get(unit.machine);
  const around = [machine, ...(machine?.units ?? []).map((name) => state.units.get(name))];
  const exclusive = around.flatMap((receiver) => receiver?.tasks ?? []).filter(holdsMachine);
  return [...(unit.tasks ?? []), ...exclusive].find(({ run }) => run);
}
