import { createHmac } from 'node:crypto';
import type { ResourceSpec } from '../../clouds/cloud.ts';
import { can } from '../../clouds/registry.ts';
import type { AgentConfig } from '../../contract/host/machine-directory.ts';
import { Change } from '../../kernel/change.ts';
import type { KeyedContext } from '../../kernel/context.ts';
import { controllerUuid } from '../../kernel/identity.ts';
import { machines } from '../../records/entities/machine.ts';
import { models } from '../../records/entities/model.ts';
import {
  type Resource,
  type ResourceDetails,
  resources,
  type WantedResource,
} from '../../records/entities/resource.ts';
import { machineOfVolume } from './attachment.ts';
import { takesProfiles, wantedProfiles } from './profiles.ts';
import { volumesOf } from './retry.ts';

/** All that a cloud is told of a resource that it is to make. */
export async function specOf(
  context: KeyedContext,
  resource: WantedResource,
  within: ResourceDetails | undefined,
): Promise<ResourceSpec> {
  const { id, kind, modelUuid, payload } = resource;
  const reading = new Change(context);
  const [model, zone] = await Promise.all([reading.get(models.key(modelUuid)), zoneFor(reading, resource)]);
  const { request, refusals } = resource.state === 'ready' ? {} : resource;
  const common = { id, modelUuid, payload, within, request, refusals, config: model?.config, zone };
  const { sizeMib, host, attributes } = resource;
  if (kind === 'volume') return { ...common, kind, sizeMib, host, attributes };
  if (kind !== 'machine') return { ...common, kind, modelName: resource.modelName };
  const { base, constraints, isolated } = resource;
  const profiles = takesProfiles(resource) ? await wantedProfiles(reading, resource) : undefined;
  return {
    ...common,
    kind,
    agent: await agentConfigOf(context, resource),
    profiles,
    base,
    constraints,
    isolated,
  };
}

export async function agentConfigOf(context: KeyedContext, machine: Resource): Promise<AgentConfig> {
  const { id, modelUuid, owner } = machine;
  // The token is derived, so that every try hands the machine the same one and it need not be stored.
  const secret = createHmac('sha256', await context.controllerKey()).update(`agent-token:${modelUuid}:${id}`);
  return {
    apiUrl: context.apiUrl,
    ...(!can(machine, 'controller-host') && context.tls),
    token: `wisp_${secret.digest('base64url')}`,
    controllerUuid: await controllerUuid(context),
    modelUuid,
    machine: owner.id,
  };
}

/** A disk cannot change zone. So a new disk goes in its machine's zone, and a new machine in its disks' zone. */
async function zoneFor(change: Change, resource: Resource): Promise<string | undefined> {
  const { kind, modelUuid, owner } = resource;
  if (!can(resource, 'disks')) return undefined;
  if (kind === 'volume') return (await machineOfVolume(change, resource))?.details?.zone;
  const machine = kind === 'machine' ? await change.get(machines.key(modelUuid, owner.id)) : undefined;
  const ids = machine ? await volumesOf(change, modelUuid, machine) : [];
  const volumes = await Promise.all(ids.map((id) => change.get(resources.key(modelUuid, id))));
  return volumes.flatMap((volume) => volume?.details?.zone ?? [])[0];
}
