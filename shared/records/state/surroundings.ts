import { applicationOf } from '../../contract/names.ts';
import type { Change } from '../../kernel/change.ts';
import type { ModelCollection } from '../../kernel/store/collection.ts';
import type { ItemKey } from '../../kernel/store/store.ts';
import { applications } from '../entities/application.ts';
import { leaders } from '../entities/leader.ts';
import { machines } from '../entities/machine.ts';
import { type Model, models } from '../entities/model.ts';
import { endsFor, relations } from '../entities/relation.ts';
import { stampKey } from '../entities/relation-data.ts';
import { resources } from '../entities/resource.ts';
import { secretStamps } from '../entities/secret-holder.ts';
import { storages } from '../entities/storage.ts';
import { type Unit, units } from '../entities/unit.ts';
import { emptyState, type ModelState } from './state.ts';

/**
 * The records that decide a unit's next hook. Their number does not grow with the model. If you add a kind of record
 * here, add it to shared/features/wake-ups/watchers.ts too, so that a change to it wakes the agent.
 */
export interface Surroundings {
  unit: Unit;
  state: ModelState;
  /**
   * The keys that were read, plus those of the stamps, which only a poll reads.
   * No hook becomes due unless one of these changes.
   */
  keys: ItemKey[];
}

export async function loadSurroundings(change: Change, model: Model, unit: Unit): Promise<Surroundings> {
  const state = emptyState(model);
  const keys: ItemKey[] = [models.key(model.uuid), secretStamps.key(model.uuid, applicationOf(unit.name))];
  const load = async <Value>(
    collection: ModelCollection<Value>,
    id: string | number,
    into?: Map<string, Value>,
  ): Promise<Value | undefined> => {
    const key = collection.key(model.uuid, id);
    keys.push(key);
    const value = await change.get(key);
    if (value !== undefined) into?.set(String(id), value);
    return value;
  };
  const loadWithResource = async (
    owner: Promise<{ resource?: string | undefined } | undefined>,
  ): Promise<void> => {
    const id = (await owner)?.resource;
    if (id !== undefined) await load(resources, id, state.resources);
  };
  const loadRelation = async (id: number): Promise<void> => {
    const relation = await load(relations, id, state.relations);
    if (!relation) return;
    const other = endsFor(relation, unit.name).remote;
    keys.push(stampKey(model.uuid, relation, other));
    if (!other.remote) await load(applications, other.application, state.applications);
  };
  const loadApplication = async (): Promise<void> => {
    const application = await load(applications, applicationOf(unit.name), state.applications);
    await Promise.all((application?.relations ?? []).map(loadRelation));
  };
  await Promise.all([
    load(units, unit.name, state.units),
    load(leaders, applicationOf(unit.name), state.leaders),
    loadApplication(),
    loadWithResource(load(machines, unit.machine, state.machines)),
    ...Object.keys(unit.storage).map((id) => loadWithResource(load(storages, id, state.storage))),
    unit.principal && load(units, unit.principal, state.units),
    unit.principal && load(applications, applicationOf(unit.principal), state.applications),
  ]);
  return { unit, state, keys };
}
