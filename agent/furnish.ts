import { claimUnitHome } from '../shared/contract/host/juju-files.ts';
import { installShims } from './hook/shim.ts';
import { installJujuPrograms } from './juju/programs.ts';
import { type Machine, toolsDirectory, unitHome } from './machine.ts';
import { installStandIns } from './sandbox-limits.ts';

/** Puts back whatever is missing of the machine's tools and, for a unit, of its home. */
export async function furnish(machine: Machine, unit?: string): Promise<void> {
  if (machine.config.ownsMachine) {
    if (unit) await claimUnitHome(machine.directory, unitHome(machine, unit));
    await installJujuPrograms(machine, unit);
  }
  if (machine.config.sandboxed) await installStandIns(toolsDirectory(machine));
  await installShims(toolsDirectory(machine));
}
