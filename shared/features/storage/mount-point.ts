import { posix } from 'node:path';
import { can } from '../../clouds/registry.ts';
import { findDeclared } from '../../contract/charm/storage.ts';
import { applicationOf } from '../../contract/names.ts';
import type { Change } from '../../kernel/change.ts';
import { readDescription } from '../../records/entities/application.ts';
import { machines } from '../../records/entities/machine.ts';
import type { Model } from '../../records/entities/model.ts';
import { storageNameOf } from '../../records/entities/storage.ts';
import { saveUnit, type Unit, units } from '../../records/entities/unit.ts';

/** Absolute, and with nothing that /etc/fstab would need escaped. */
const PLAIN_PATH = /^(\/[\w.@+-]+)+$/;

/** Mounts a unit's new disk at the charm's `location`, unless that would overlap another mount point on the machine. */
export async function claimMountPoint(change: Change, model: Model, unit: Unit, id: string): Promise<void> {
  if (!can(model, 'disks')) return;
  const { storage } = await readDescription(change, model, applicationOf(unit.name));
  const { location, maximumCount } = findDeclared(storage, storageNameOf(id));
  if (location === undefined) return;
  const mountPoint = posix.join(location, maximumCount === 1 ? '' : id.replace('/', '-')).replace(/\/$/, '');
  const taken = await mountPointsBeside(change, model, unit);
  const overlaps = (other: string): boolean =>
    `${other}/`.startsWith(`${mountPoint}/`) || mountPoint.startsWith(`${other}/`);
  if (!PLAIN_PATH.test(mountPoint) || taken.some(overlaps)) return;
  unit.storage[id] = { attached: false, mountPoint };
  saveUnit(change, model.uuid, unit);
}

async function mountPointsBeside(change: Change, model: Model, unit: Unit): Promise<string[]> {
  const machine = await change.get(machines.key(model.uuid, unit.machine));
  // Of two concurrent claims on a machine, one must conflict and retry.
  change.touch(machines.key(model.uuid, unit.machine));
  const others = await Promise.all(
    (machine?.units ?? []).map((name) => change.get(units.key(model.uuid, name))),
  );
  return [unit, ...others].flatMap((each) =>
    Object.values(each?.storage ?? {}).flatMap(({ mountPoint }) => mountPoint ?? []),
  );
}
