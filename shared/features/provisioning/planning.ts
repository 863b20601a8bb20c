import type { Cloud, ResourceSpec } from '../../clouds/cloud.ts';
import { Change } from '../../kernel/change.ts';
import type { Context } from '../../kernel/context.ts';
import { machines } from '../../records/entities/machine.ts';
import { models } from '../../records/entities/model.ts';
import { type Resource, resources } from '../../records/entities/resource.ts';
import { hostOf } from './attachment.ts';
import { volumesOf } from './provisioning.ts';

/** Adds the stored plan, or else a new one for the caller to store. A cloud that makes no plans needs none. */
export async function withPlan(
  context: Context,
  cloud: Cloud,
  resource: Resource,
  spec: ResourceSpec,
): Promise<ResourceSpec> {
  if (resource.plan || !cloud.plan) return { ...spec, plan: resource.plan };
  const reading = new Change(context);
  const [model, zone] = await Promise.all([
    reading.get(models.key(resource.modelUuid)),
    zoneFor(reading, resource),
  ]);
  return {
    ...spec,
    plan: await cloud.plan({ ...spec, config: model?.config, refusals: resource.refusals, zone }),
  };
}

/** So a model that was added with a bad credential can be destroyed without a good one. */
export function wasNeverAskedFor(cloud: Cloud, { plan, refusals, details }: Resource): boolean {
  return cloud.plan !== undefined && !plan && !refusals && !details;
}

/** A new volume goes where its machine is, and a new machine where its units' volumes already are. */
async function zoneFor(change: Change, resource: Resource): Promise<string | undefined> {
  const { kind, modelUuid, owner } = resource;
  if (kind === 'volume') return (await hostOf(change, resource))?.details?.zone;
  const machine = kind === 'machine' ? await change.get(machines.key(modelUuid, owner.id)) : undefined;
  const ids = machine ? await volumesOf(change, modelUuid, machine) : [];
  const volumes = await Promise.all(ids.map((id) => change.get(resources.key(modelUuid, id))));
  return volumes.flatMap((volume) => volume?.details?.zone ?? [])[0];
}
