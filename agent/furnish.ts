import { claimUnitHome } from '../shared/contract/host/juju-files.ts';
import { installShims } from './hook/shim.ts';
import { installJujuPrograms } from './juju/programs.ts';
import { type Machine, toolsDirectory, unitHome } from './machine.ts';

/** Puts back whatever is missing of the machine's tools and, for a unit, of its home. */
export async function furnish(machine: Machine, unit?: string): Promise<void> {
  if (machine.config.ownsMachine) {
    if (unit) await claimUnitHome(machine.directory, unitHome(machine, unit));
    await installJujuPrograms(machine, unit);
  }
  await installShims(toolsDirectory(machine));
}
