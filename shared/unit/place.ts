import type { Application } from '../application/application.ts';
import type { Change } from '../controller/change.ts';
import { type Machine, machines } from '../machine/machine.ts';
import type { Model } from '../model/model.ts';
import { provideStorage } from '../storage/attachments.ts';
import { type Unit, units } from './unit.ts';

/** Puts a new unit on a machine, with its storage. The caller guards the unit's other parents. */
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
  await provideStorage(change, model, unit, application.storage);
}
