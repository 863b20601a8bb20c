import { NotReady } from '../../clouds/cloud.ts';
import { can } from '../../clouds/registry.ts';
import { WispError } from '../../contract/errors.ts';
import { Change, transact } from '../../kernel/change.ts';
import { retryDelay } from '../../kernel/retries.ts';
import { machines } from '../../records/entities/machine.ts';
import type { Model } from '../../records/entities/model.ts';
import {
  type DiskAttachment,
  type PendingResource,
  type ReadyResource,
  type Resource,
  resources,
  saveResource,
} from '../../records/entities/resource.ts';
import { type Storage, storages } from '../../records/entities/storage.ts';
import { mountPointOf, type Unit, units } from '../../records/entities/unit.ts';
import { openCloud } from '../cloud-access/open.ts';
import type { WorkerContext } from '../context.ts';
import { amendIfReady, reportFailure } from './attempt.ts';

// Where volumes are disks, this keeps each one attached to the machine of the unit that has its storage.

/** Call this in any change that attaches storage to a unit, or detaches it. */
export function followStorage(change: Change, model: Model, storage: Storage): void {
  if (storage.resource !== undefined && can(model, 'disks'))
    change.markDue({ kind: 'resource', model: model.uuid, id: storage.resource });
}

/** The resource of the machine whose unit has this volume's storage. */
export async function machineOfVolume(change: Change, volume: Resource): Promise<Resource | undefined> {
  const unit = await unitOfVolume(change, volume);
  return unit && machineResource(change, volume.modelUuid, unit.machine);
}

async function unitOfVolume(change: Change, { modelUuid, owner }: Resource): Promise<Unit | undefined> {
  const storage = await change.get(storages.key(modelUuid, owner.id));
  return storage?.unit === undefined ? undefined : change.get(units.key(modelUuid, storage.unit));
}

/** A disk is created in its machine's zone. If its storage was detached before that, it waits for another unit. */
export async function awaitsUnit(context: WorkerContext, volume: PendingResource): Promise<boolean> {
  return isDiskVolume(volume) && !volume.request && !(await machineOfVolume(new Change(context), volume));
}

export function isDiskVolume(resource: Resource): boolean {
  return resource.kind === 'volume' && can(resource, 'disks');
}

export async function refuseOtherZone(
  change: Change,
  model: Model,
  storage: Storage,
  machine: string,
): Promise<void> {
  if (storage.resource === undefined || !can(model, 'disks')) return;
  const from = (await change.get(resources.key(model.uuid, storage.resource)))?.details?.zone;
  const to = (await machineResource(change, model.uuid, machine))?.details?.zone;
  if (from === undefined || to === undefined || from === to) return;
  const hint = `A volume stays in its zone. Use a machine that was added with --constraints zones=${from}.`;
  throw new WispError(
    'refused',
    `storage "${storage.id}" is in ${from}, and machine ${machine} in ${to}`,
    hint,
  );
}

export async function reconcileAttachment(
  context: WorkerContext,
  volume: ReadyResource,
): Promise<number | undefined> {
  const step = await transact(context, (change) => recordIntent(change, volume));
  if (!step) return undefined;
  try {
    const cloud = await openCloud(context, volume, 'disks');

    if (step.to === undefined) {
      await cloud.detach(volume);
      return await record(context, volume, { attachment: undefined });
    }
    const { host, mountPoint } = step.to;
    if (!host.details) throw new NotReady('it waits for its machine');
    const access = await cloud.attach(volume, host, mountPoint);
    return await record(context, volume, {
      attachment: { state: 'attached', machine: host.owner.id, mountPoint, ...access },
    });
  } catch (error) {
    const attempts = volume.attempts + 1;
    const lastError =
      error instanceof NotReady
        ? undefined
        : reportFailure(context, volume, step.to ? 'attach' : 'detach', error);
    await record(context, volume, { attempts, lastError });
    return context.now() + retryDelay(attempts);
  }
}

/** Records the next step. Gives `{ to }` to attach the disk, `{}` to detach it, and undefined to do nothing. */
async function recordIntent(
  change: Change,
  { modelUuid, id }: Resource,
): Promise<{ to?: { host: Resource; mountPoint: string } } | undefined> {
  const volume = await change.get(resources.key(modelUuid, id));
  if (volume?.state !== 'ready') return undefined;
  const { attachment } = volume;
  const unit = await unitOfVolume(change, volume);
  const host = unit && (await machineResource(change, modelUuid, unit.machine));
  const to = unit && host && { host, mountPoint: mountPointOf(unit, volume.owner.id) };
  change.guard(storages.key(modelUuid, volume.owner.id));
  const save = (next: DiskAttachment): void => saveResource(change, { ...volume, attachment: next });
  if (
    attachment &&
    (attachment.state === 'detaching' || !unit || !isAttachedFor(attachment, unit, volume.owner.id))
  ) {
    save({ state: 'detaching', machine: attachment.machine });
    return {};
  }
  if (!to || attachment?.state === 'attached') return undefined;
  save({ state: 'attaching', machine: to.host.owner.id, mountPoint: to.mountPoint });
  return { to };
}

/** Storage can pass to another unit of the same machine, which may want it mounted elsewhere. */
export function isAttachedFor({ machine, mountPoint }: DiskAttachment, unit: Unit, id: string): boolean {
  return machine === unit.machine && (mountPoint === undefined || mountPoint === mountPointOf(unit, id));
}

/** Returns now as the next due time, since an attachment may have to follow a detachment. */
function record(context: WorkerContext, volume: Resource, outcome: Partial<ReadyResource>): Promise<number> {
  return amendIfReady(context, volume, { attempts: 0, lastError: undefined, ...outcome });
}

async function machineResource(change: Change, model: string, id: string): Promise<Resource | undefined> {
  const machine = await change.get(machines.key(model, id));
  return machine && change.get(resources.key(model, machine.resource));
}
