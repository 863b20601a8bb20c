import { providerOf } from '../../clouds/registry.ts';
import { SECOND } from '../../contract/text/duration.ts';
import { type Change, transact } from '../../kernel/change.ts';
import type { WorkKey } from '../../kernel/marks.ts';
import { UNTIL_NEXT_SWEEP } from '../../kernel/retries.ts';
import { readOne } from '../../kernel/store/reading.ts';
import { type Application, applications, readDescription } from '../../records/entities/application.ts';
import { machines } from '../../records/entities/machine.ts';
import { models } from '../../records/entities/model.ts';
import { isLeftover, type Resource } from '../../records/entities/resource.ts';
import { storages } from '../../records/entities/storage.ts';
import { newUnit, saveUnit, units } from '../../records/entities/unit.ts';
import { loadModelState, type ModelState } from '../../records/state/state.ts';
import type { WorkerContext } from '../context.ts';
import { addMachine } from '../machines/add-machine.ts';
import { podOption } from '../models/pod-options.ts';
import { createStorage, linkStorage } from '../storage/attachments.ts';
import { doomSurplus } from './scale.ts';
import { hasRoomForUnit } from './units.ts';

/** Takes an application's units one step towards its scale. Each unit has a machine record, which stands for its pod. */
export async function reconcileScale(context: WorkerContext, work: WorkKey): Promise<number | undefined> {
  const model = await readOne(context.store, models.key(work.model));
  if (!model || model.destruction) return undefined;
  const state = await loadModelState(context.store, model);
  const seen = state.applications.get(work.id);
  if (!seen?.scale || seen.removal) return undefined;
  const { scale } = seen;
  const first = livingUnits(state, seen.name);
  if (!scale.surplus && first >= scale.units) return undefined;
  if (!scale.surplus && scaleObstacle(state, seen)) {
    const now = context.now();
    return now + Math.min(Math.max((now - scale.since) / 4, SECOND), UNTIL_NEXT_SWEEP);
  }
  return transact(context, async (change) => {
    const key = applications.key(model.uuid, seen.name);
    const [application, current] = await Promise.all([change.get(key), change.get(models.key(model.uuid))]);
    // If the records have changed since they were read, that change marked this work due again.
    if (!current || current.destruction || !application || application.removal) return undefined;
    if (application.scale?.since !== scale.since || application.scale.units !== scale.units) return undefined;
    change.guard(models.key(model.uuid));
    if (application.scale.surplus) await doomSurplus(change, current, application);
    else {
      // A concurrent scale-down must conflict, since it has not seen these units.
      change.touch(key);
      for (let ordinal = first; ordinal < scale.units && hasRoomForUnit(change, application); ordinal++) {
        if (!(await addPodUnit(change, { ...state, model: current }, application, ordinal))) break;
      }
    }
    return change.now;
  });
}

/**
 * Names an earlier unit's pod or volume that still takes a seat which a new unit needs.
 * Ordinals are reused, so it must go first.
 */
export function scaleObstacle(state: ModelState, { name, scale }: Application): string | undefined {
  const first = livingUnits(state, name);
  if (first >= (scale?.units ?? 0)) return undefined;
  const found = [...state.resources.values()].find((resource) => {
    const { seat } = resource;
    return seat?.application === name && seat.ordinal >= first && !isDetachedVolume(state, resource);
  });
  const what = found?.kind === 'machine' ? `pod ${found.seat?.name}` : `storage ${found?.owner.id}`;
  return (
    found &&
    `${name}/${first} waits until the earlier ${what} is gone${isLeftover(found) ? ` (leftover ${found.id})` : ''}`
  );
}

function livingUnits(state: ModelState, application: string): number {
  for (let count = 0; ; count++) {
    const unit = state.units.get(`${application}/${count}`);
    if (!unit || unit.removal) return count;
  }
}

function isDetachedVolume(state: ModelState, { kind, owner }: Resource): boolean {
  const storage = kind === 'volume' ? state.storage.get(owner.id) : undefined;
  return storage !== undefined && storage.unit === undefined && !storage.removal;
}

/** Gives false, and writes nothing, if the records have changed since `state` was read. */
async function addPodUnit(
  change: Change,
  state: ModelState,
  application: Application,
  ordinal: number,
): Promise<boolean> {
  const { model } = state;
  const name = `${application.name}/${ordinal}`;
  if (await change.get(units.key(model.uuid, name))) return false;
  const { storage: declared } = await readDescription(change, model, application.name);
  const layout = providerOf(model).pods?.layOut(
    { model, application, ordinal, image: podOption(model, 'pod-image') },
    declared,
  );
  if (!layout) throw new Error(`cloud "${model.cloud}" has no pods`);
  const volumes = await Promise.all(
    layout.volumes.map(async (volume) => {
      const id = [...state.resources.values()].find(
        ({ kind, seat }) => kind === 'volume' && seat?.name === volume.seat.name,
      )?.owner.id;
      return {
        volume,
        id,
        kept: id === undefined ? undefined : await change.get(storages.key(model.uuid, id)),
      };
    }),
  );
  if (volumes.some(({ id, kept }) => id !== undefined && (!kept || kept.removal))) return false;
  const machine = await addMachine(change, model, application, layout.pod);

  const unit = newUnit(application, name, machine.id, change.now);
  change.put(machines.key(model.uuid, machine.id), { ...machine, units: [name] });
  saveUnit(change, model.uuid, unit);
  for (const { volume, kept } of volumes) {
    const { storageName: name, sizeMib } = volume;
    const pool = application.storage.find((directive) => directive.name === name)?.pool;
    if (kept) await linkStorage(change, model, unit, kept);
    else await createStorage(change, model, unit, { name, pool, sizeMib }, volume);
  }
  return true;
}
