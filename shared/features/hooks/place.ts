import type { Change } from '../../kernel/change.ts';
import type { Application } from '../../records/entities/application.ts';
import { type Machine, machines } from '../../records/entities/machine.ts';
import type { Model } from '../../records/entities/model.ts';
import { type Unit, units } from '../../records/entities/unit.ts';
import { followProfiles } from '../provisioning/profiles.ts';
import { provideStorage } from '../storage/attachments.ts';

/**
 * Puts a new unit on a machine, with its storage. The caller makes the commit depend on the model and the application.
 */
export async function placeUnit(
  change: Change,
  model: Model,
  application: Application,
  machine: Machine,
  unit: Unit,
): Promise<void> {
  machine.units.push(unit.name);
  change.put(machines.key(model.uuid, machine.id), machine);
  change.put(units.key(model.uuid, unit.name), unit);
  if (application.charm.hasProfile) followProfiles(change, model, machine);
  await provideStorage(change, model, unit, application.storage);
}
