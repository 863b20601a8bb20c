import type { Context } from '../../kernel/context.ts';
import { readRange } from '../../kernel/store/reading.ts';
import { isRemoved, type Model, models } from '../../records/entities/model.ts';
import { resources } from '../../records/entities/resource.ts';
import { entitiesOf, loadForPlanning } from '../../records/state/state.ts';

/** If a local controller's disk is full, frees its reserve so that removals already under way can still write. */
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
