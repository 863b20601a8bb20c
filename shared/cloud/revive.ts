import pMap from 'p-map';
import { transact } from '../controller/change.ts';
import type { WorkerContext } from '../controller/context.ts';
import { models } from '../model/model.ts';
import { readRange } from '../store/reading.ts';
import { createResource } from './reconcile.ts';
import { type Resource, resources, saveResource } from './resource.ts';

/** Restarts the agents that went down with the controller's host, as an init system would elsewhere. */
export async function reviveLocalMachines(context: WorkerContext): Promise<void> {
  for (const model of await readRange(context.store, models.range())) {
    if (model.cloudType !== 'local') continue;
    const all = await readRange(context.store, resources.range(model.uuid));
    const local = all.filter(({ cloudType }) => cloudType === 'local');
    await pMap(local, (resource) => revive(context, resource), { concurrency: 4 });
  }
}

async function revive(context: WorkerContext, resource: Resource): Promise<void> {
  if (resource.unsettledUntil !== undefined) await settle(context, resource);
  if (resource.kind === 'machine' && resource.goal === 'create' && resource.details) {
    const retryAt = await createResource(context, resource);
    // A removal may be the very reason that it failed, and must not wait for it to land.
    if (retryAt !== undefined) await settle(context, resource);
  }
}

/** The local cloud acts inside the worker, so a creation that failed or was cut short can no longer land. */
function settle(context: WorkerContext, { modelUuid, id }: Resource): Promise<void> {
  return transact(context, async (change) => {
    const resource = await change.get(resources.key(modelUuid, id));
    if (!resource) return;
    saveResource(change, { ...resource, unsettledUntil: undefined, retryAt: undefined });
    change.wake({ kind: 'resource', model: modelUuid, id });
  });
}
