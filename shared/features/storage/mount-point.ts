import { posix } from 'node:path';
import type { CharmStorage } from '../../contract/api/schemas/charm.ts';
import { quote } from '../../contract/text/words.ts';
import { isSystemPath, overlap, STORAGE_ROOT } from '../../contract/values/mount-point.ts';
import type { Change } from '../../kernel/change.ts';
import { type Machine, machines } from '../../records/entities/machine.ts';
import type { Model } from '../../records/entities/model.ts';
import { type Unit, units } from '../../records/entities/unit.ts';
import { needsAttachments } from './mounting.ts';

const USABLE_PATH = /^\/\P{Cc}{0,500}$/u;
/** An agent without `Machine.mounts` escapes nothing in /etc/fstab. */
const PLAIN_PATH = /^(\/[\w.@+-]+)+$/;

interface Placing {
  mountPoint?: string | undefined;
  /** Why that is not the charm's `location`. */
  displaced?: string;
}

/** Finds the place of a unit's new storage: where Juju would mount it, unless that would harm the machine or other storage. */
export async function claimMountPoint(
  change: Change,
  model: Model,
  machine: Machine,
  unit: Unit,
  { type, location, maximumCount }: CharmStorage,
  id: string,
): Promise<Placing> {
  const { mounts } = machine;
  if (type === 'block' || !(mounts || (needsAttachments(model, machine) && !machine.enrolled))) return {};
  const mountPoint = mounts ? `${STORAGE_ROOT}/${id}` : undefined;
  if (location === undefined) return { mountPoint };
  const instance = mounts ? id : id.replace('/', '-');
  const wanted = posix.join(location, maximumCount === 1 ? '' : instance).replace(/(?<=.)\/$/, '');
  const displace = (cause: string): Placing => ({ mountPoint, displaced: `${quote(wanted)} ${cause}` });
  if (!(mounts ? USABLE_PATH : PLAIN_PATH).test(wanted)) return displace('is not a usable path');
  if (isSystemPath(wanted)) return displace('belongs to the system');
  const rival = (await mountPointsBeside(change, model, machine, unit)).find(([, other]) =>
    overlap(wanted, other),
  );
  return rival ? displace(`overlaps storage ${rival[0]}`) : { mountPoint: wanted };
}

/** Each storage id on the machine, with its mount point. */
async function mountPointsBeside(
  change: Change,
  model: Model,
  machine: Machine,
  unit: Unit,
): Promise<(readonly [string, string])[]> {
  // Of two concurrent claims on a machine, one must conflict and retry.
  change.touch(machines.key(model.uuid, machine.id));
  const others = await Promise.all(machine.units.map((name) => change.get(units.key(model.uuid, name))));
  return [unit, ...others]
    .flatMap((each) => Object.entries(each?.storage ?? {}))
    .flatMap(([id, { mountPoint }]) => (mountPoint === undefined ? [] : [[id, mountPoint] as const]));
}
