// A machine's address follows what its agent reports. Each change counts as a move, which its units then catch up with.

import { isIP } from 'node:net';
import type { DeviceAddress } from '../../contract/api/schemas/machine-report.ts';
import { type Change, transact } from '../../kernel/change.ts';
import type { WorkKey } from '../../kernel/marks.ts';
import { readOne } from '../../kernel/store/reading.ts';
import { hostEntries } from '../../records/entities/enrolled-host.ts';
import { type Machine, machines } from '../../records/entities/machine.ts';
import {
  type ReadyResource,
  type ResourceDetails,
  resources,
  saveResource,
  type WantedResource,
} from '../../records/entities/resource.ts';
import { openCloud } from '../cloud-access/open.ts';
import type { WorkerContext } from '../context.ts';

type AddressRecord = Pick<Machine, 'addresses' | 'lostAddress'>;

/**
 * A machine's address after a report. It is replaced only if the machine had it and has lost it: a name, or an address
 * behind NAT, is on no device and stays. What stands in for a lost address gives way once that, or its device, is back.
 */
export function chooseAddress(
  current: string,
  { addresses: before = [], lostAddress }: AddressRecord,
  reported: DeviceAddress[],
): AddressRecord & { address: string } {
  const has = (list: DeviceAddress[], wanted: string): boolean =>
    list.some(({ address }) => address === wanted);
  const isGone = !has(reported, current);
  const lost = lostAddress ?? (isGone ? before.find(({ address }) => address === current) : undefined);
  if (!lost) return { address: current, addresses: reported };
  const family = reported.filter(({ address }) => isIP(address) === isIP(lost.address));
  const fresh = family.filter(({ address }) => !has(before, address));
  const heir =
    family.find(({ address }) => address === lost.address) ??
    fresh.find(({ device }) => device === lost.device);
  if (heir) return { address: heir.address, addresses: reported };
  const standIn = isGone ? (family.find(({ device }) => device === lost.device) ?? fresh[0]) : undefined;
  return { address: standIn?.address ?? current, addresses: reported, lostAddress: lost };
}

/** Changes `machine`, which the caller saves. */
export async function followAddresses(
  change: Change,
  machine: Machine,
  resource: WantedResource,
  reported: DeviceAddress[],
): Promise<void> {
  const current = resource.details?.address ?? '';
  const { address, addresses, lostAddress } = chooseAddress(current, machine, reported);
  Object.assign(machine, { addresses, lostAddress });
  if (address === current || resource.state !== 'ready') return;
  const details = withAddress(resource.details, address);
  recordMove(change, machine, { ...resource, details });
  const host = machine.enrolled ? await change.get(hostEntries.key(resource.id)) : undefined;
  if (host) change.put(hostEntries.key(host.id), { ...host, details });
}

/** The handler of `public-address` work. No device has that address, and a machine that was stopped may get another. */
export async function refreshPublicAddress(
  context: WorkerContext,
  { model, id }: WorkKey,
): Promise<undefined> {
  const seen = await readOne(context.store, resources.key(model, id));
  if (seen?.state !== 'ready') return;
  const { publicAddress } = (await (await openCloud(context, seen)).observe(seen)) ?? {};
  await transact(context, async (change) => {
    const resource = await change.get(resources.key(model, id));
    const machine = await change.get(machines.key(model, seen.owner.id));
    if (!machine || resource?.state !== 'ready') return;
    if (publicAddress === undefined || publicAddress === resource.details.publicAddress) return;
    recordMove(change, machine, { ...resource, details: { ...resource.details, publicAddress } });
    change.put(machines.key(model, machine.id), machine);
  });
}

function recordMove(change: Change, machine: Machine, moved: ReadyResource): void {
  machine.moves = (machine.moves ?? 0) + 1;
  saveResource(change, moved);
}

/** An enrolled host's location and login hold its address too. */
function withAddress(details: ResourceDetails, address: string): ResourceDetails {
  const earlier = new RegExp(`(?<=^|[@[])${details.address?.replaceAll('.', '\\.')}(?=$|[:\\]])`);
  return {
    ...details,
    address,
    location: details.location.replace(earlier, address),
    login: details.login?.replace(earlier, address),
  };
}
