import type { ModelStatus, UnitStatus } from '../../shared/contract/api/schemas/status.ts';
import { applicationOf } from '../../shared/contract/names.ts';
import { CommandError } from '../errors.ts';

export type PlacedUnit = UnitStatus & { name: string; principal?: string };

/** Every unit, with each subordinate on its principal's machine. */
export function listUnits({ applications }: ModelStatus): PlacedUnit[] {
  return Object.values(applications)
    .flatMap(({ units = {} }) => Object.entries(units))
    .flatMap(([principal, unit]) => [
      { ...unit, name: principal },
      ...Object.entries(unit.subordinates ?? {}).map(([name, subordinate]) => ({
        ...subordinate,
        name,
        principal,
        machine: unit.machine,
      })),
    ]);
}

/** Takes a unit's name or APPLICATION/leader. */
export function requireUnit(status: ModelStatus, wanted: string): PlacedUnit {
  const unit = listUnits(status).find(
    ({ name, leader }) => name === wanted || (leader && wanted === `${applicationOf(name)}/leader`),
  );
  if (unit) return unit;
  throw new CommandError(`unit "${wanted}" not found in model "${status.model.name}"`, 'See "wisp status".');
}
