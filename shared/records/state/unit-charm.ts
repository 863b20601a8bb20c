import type { CharmDescription, ConfigValues } from '../../contract/api/schemas/charm.ts';
import { own } from '../../contract/lists.ts';
import { applicationOf } from '../../contract/names.ts';
import type { Change } from '../../kernel/change.ts';
import {
  type Application,
  type CharmRevision,
  configs,
  readDescription,
  requireApplication,
  retiredConfigs,
  retiredDescriptions,
} from '../entities/application.ts';
import type { Model } from '../entities/model.ts';
import type { Unit } from '../entities/unit.ts';

export function charmOf(application: Application, unit: Unit): CharmRevision {
  return application.retiredCharms?.find(({ id }) => id === unit.charm.id) ?? application.charm;
}

/**
 * The charm that a unit runs, and its config. A unit on an earlier charm keeps the old values of options that the new
 * charm dropped or gave another type.
 */
export async function readUnitCharm(
  change: Change,
  model: Model,
  unit: Unit,
): Promise<{ description: CharmDescription; values: ConfigValues }> {
  const application = await requireApplication(change, model, applicationOf(unit.name));
  const behind = unit.charm.id !== application.charm.id;
  const [current, values = {}, earlier, earlierValues = {}] = await Promise.all([
    readDescription(change, model, application.name),
    change.get(configs.key(model.uuid, application.name)),
    behind ? change.get(retiredDescriptions.key(model.uuid, unit.charm.id)) : undefined,
    behind ? change.get(retiredConfigs.key(model.uuid, unit.charm.id)) : undefined,
  ]);
  if (!earlier) return { description: current, values };
  const set = Object.entries(earlier.options).flatMap(([name, { type }]) => {
    const value = own(own(current.options, name)?.type === type ? values : earlierValues, name);
    return value === undefined ? [] : [[name, value] as const];
  });
  return { description: earlier, values: Object.fromEntries(set) };
}
