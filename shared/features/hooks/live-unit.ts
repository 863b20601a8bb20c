import { applicationOf } from '../../contract/names.ts';
import type { Change } from '../../kernel/change.ts';
import { applications } from '../../records/entities/application.ts';
import { beingRemoved, type Model, refuseIfDying } from '../../records/entities/model.ts';
import { requireUnit, type Unit } from '../../records/entities/unit.ts';
import { unitRemoval } from '../../records/state/lineage.ts';
import { loadSurroundings } from '../../records/state/surroundings.ts';

/**
 * Gives a unit that is not dying, and so may take storage. The commit fails if its application changes, since a removal
 * of that may say to destroy the storage.
 */
export async function requireLiveUnit(change: Change, model: Model, name: string): Promise<Unit> {
  refuseIfDying(model);
  const unit = await requireUnit(change, model, name);
  const { state } = await loadSurroundings(change, model, unit);
  if (unitRemoval(state, unit)) throw beingRemoved(model, 'unit', name);
  change.guard(applications.key(model.uuid, applicationOf(name)));
  return unit;
}
