import { applicationOf } from '../../contract/names.ts';
import type { Change } from '../../kernel/change.ts';
import { applications } from '../../records/entities/application.ts';
import { models } from '../../records/entities/model.ts';
import { endsFor, relations } from '../../records/entities/relation.ts';
import { takeNumbers } from '../../records/entities/sequences.ts';
import { newUnit, saveUnit, type Unit } from '../../records/entities/unit.ts';
import { relationRemoval, unitRemoval } from '../../records/state/lineage.ts';
import { relationsOf } from '../../records/state/lookups.ts';
import type { ModelState } from '../../records/state/state.ts';
import { placeUnit } from './place.ts';

/**
 * Adds one subordinate unit that a principal's relations call for, and says whether it did. It waits for one that is
 * still dying from an earlier relation, so a principal never has two of one application.
 */
export async function addMissingSubordinate(
  change: Change,
  state: ModelState,
  principal: Unit,
): Promise<boolean> {
  if (principal.principal !== undefined || unitRemoval(state, principal)) return false;
  const present = new Set(principal.subordinates.map(applicationOf));
  const tie = relationsOf(state, principal).find(
    (relation) =>
      relation.scope === 'container' &&
      principal.relations[relation.id] &&
      endsFor(relation, principal.name).remote.subordinate &&
      !present.has(endsFor(relation, principal.name).remote.application) &&
      !relationRemoval(state, relation),
  );
  const application = tie && state.applications.get(endsFor(tie, principal.name).remote.application);
  const machine = state.machines.get(principal.machine);
  if (!tie || !application || !machine) return false;

  const { model } = state;
  change.guard(models.key(model.uuid));
  change.guard(applications.key(model.uuid, application.name));
  change.guard(relations.key(model.uuid, tie.id));
  const name = `${application.name}/${await takeNumbers(change, model.uuid, `unit#${application.name}`)}`;
  principal.subordinates.push(name);
  saveUnit(change, model.uuid, principal);
  const unit = { ...newUnit(application, name, machine.id, change.now), principal: principal.name };
  await placeUnit(change, model, application, machine, unit);
  return true;
}
