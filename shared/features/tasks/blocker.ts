import { holdsMachine } from '../../contract/api/schemas/polled-task.ts';
import type { OpenTask } from '../../records/entities/task.ts';
import type { Unit } from '../../records/entities/unit.ts';
import type { ModelState } from '../../records/state/state.ts';

/** The running task that a unit's hooks wait for: its own, or one that has the whole machine. */
export function taskAhead(state: ModelState, unit: Unit): OpenTask | undefined {
  const machine = state.machines.get(unit.machine);
  const around = [machine, ...(machine?.units ?? []).map((name) => state.units.get(name))];
  const exclusive = around.flatMap((receiver) => receiver?.tasks ?? []).filter(holdsMachine);
  return [...(unit.tasks ?? []), ...exclusive].find(({ run }) => run);
}
