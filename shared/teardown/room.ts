import { resources } from '../cloud/resource.ts';
import type { Context } from '../controller/context.ts';
import { isRemoved, type Model, models } from '../model/model.ts';
import { entitiesOf, loadForPlanning } from '../model/state.ts';
import { readRange } from '../store/reading.ts';

/** A removal that was asked for before the disk filled has to go on too. */
export async function makeRoomForRemovals(context: Context): Promise<void> {
  if ((await context.troubles()).length === 0) return;
  for (const model of await readRange(context.store, models.range())) {
    if (await isRemovingAnything(context, model)) return context.makeRoom();
  }
}

async function isRemovingAnything({ store }: Context, model: Model): Promise<boolean> {
  if (model.destruction && !model.destruction.outcome?.purged) return true;
  if (isRemoved(model)) return (await readRange(store, resources.range(model.uuid))).length > 0;
  const { state } = await loadForPlanning(store, model);
  const records = [...Object.values(entitiesOf(state)), state.resources].flatMap((kind) => [
    ...kind.values(),
  ]);
  return records.some((record) => Object(record).removal !== undefined);
}
