import type { Cloud } from '../../clouds/cloud.ts';
import { can } from '../../clouds/registry.ts';
import type { Parsed } from '../../contract/api/routes/index.ts';
import { WispError } from '../../contract/errors.ts';
import type { AgentConfig } from '../../contract/host/machine-directory.ts';
import { applicationOf } from '../../contract/names.ts';
import { Change, transact } from '../../kernel/change.ts';
import { readOne } from '../../kernel/store/reading.ts';
import { applications } from '../../records/entities/application.ts';
import { machines } from '../../records/entities/machine.ts';
import { isRemoved, models } from '../../records/entities/model.ts';
import { isWanted, type Resource, resources, saveResource } from '../../records/entities/resource.ts';
import { storages } from '../../records/entities/storage.ts';
import { openHook, type Unit, units } from '../../records/entities/unit.ts';
import { askCloud } from '../cloud-access/checks.ts';
import { openCloud } from '../cloud-access/open.ts';
import type { CloudContext } from '../context.ts';
import { closeHook } from '../hooks/outcome.ts';
import { agentConfigOf } from '../provisioning/spec.ts';

/** Gives a pod's new container the credential of its own unit, once the cluster has vouched for the pod. */
export async function admitPod(
  context: CloudContext,
  { model: uuid, proof }: Parsed<'admitPod'>,
): Promise<AgentConfig> {
  const refusal = new WispError('unauthorized', 'no unit of this model belongs in that pod');
  const model = await readOne(context.store, models.key(uuid));
  if (!model || isRemoved(model) || !can(model, 'attestation')) throw refusal;
  const cloud = await openCloud(context, model, 'attestation');
  const id = await askCloud(() => cloud.identify(uuid, proof));
  const resource = id === undefined ? undefined : await readOne(context.store, resources.key(uuid, id));
  if (resource?.kind !== 'machine' || !isWanted(resource)) throw refusal;
  const unit = await unitOf(new Change(context), resource);
  await Promise.all(
    Object.keys(unit?.storage ?? {}).map((storage) => locateVolume(context, cloud, uuid, storage)),
  );
  await transact(context, (change) => startAfresh(change, resource));
  return agentConfigOf(context, resource);
}

async function unitOf(change: Change, { modelUuid, owner }: Resource): Promise<Unit | undefined> {
  const [name] = (await change.get(machines.key(modelUuid, owner.id)))?.units ?? [];
  return name === undefined ? undefined : change.get(units.key(modelUuid, name));
}

/** A new container has nothing that the charm installed or started, so the unit is set up again. */
async function startAfresh(change: Change, pod: Resource): Promise<void> {
  const unit = await unitOf(change, pod);
  if (!unit || (unit.phase !== 'installed' && unit.phase !== 'started')) return;
  if (await isDying(change, pod.modelUuid, unit)) return;
  Object.assign(unit, { phase: 'new', wasInstalled: true, seenConfig: 0, workload: undefined });
  // A relation or storage that is going may have been waiting for that hook alone.
  if (openHook(unit)) change.markDue({ kind: 'removal', model: pod.modelUuid });
  closeHook(change, pod.modelUuid, unit);
}

/** A dying unit only finishes its teardown. */
async function isDying(change: Change, model: string, unit: Unit): Promise<boolean> {
  const application = await change.get(applications.key(model, applicationOf(unit.name)));
  return Boolean(unit.removal ?? application?.removal ?? (await change.get(models.key(model)))?.destruction);
}

/** A pod runs only once its claims are bound, so each now has a volume by which the user can find the data. */
async function locateVolume(
  context: CloudContext,
  cloud: Cloud,
  model: string,
  storage: string,
): Promise<void> {
  const key = resources.key(
    model,
    (await readOne(context.store, storages.key(model, storage)))?.resource ?? '',
  );
  const volume = await readOne(context.store, key);
  // The StatefulSet can get there first. What the worker is about to record may be from before the claim was bound.
  if (isWanted(volume) && volume.state !== 'ready') {
    throw new WispError('busy', `storage ${storage} is still being made`, 'Try again shortly.');
  }
  const details = volume?.details && (await cloud.observe(volume));
  if (!details || details.location === volume?.details?.location) return;
  await transact(context, async (change) => {
    const current = await change.get(key);
    if (current?.details) saveResource(change, { ...current, details });
  });
}
