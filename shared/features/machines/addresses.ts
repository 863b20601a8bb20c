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

/**
 * The machine's address and the list to remember, after a report. The address is replaced only if the machine had it
 * and has lost it: a name, or an address behind NAT, is on no device and stays.
 */
export function chooseAddress(
  current: string,
  before: DeviceAddress[],
  reported: DeviceAddress[],
): { address: string; known: DeviceAddress[] } {
  const lost = before.find(({ address }) => address === current);
  if (!lost || reported.some(({ address }) => address === current))
    return { address: current, known: reported };
  const family = reported.filter(({ address }) => isIP(address) === isIP(current));
  const fresh = family.filter(({ address }) => !before.some((each) => each.address === address));
  const successor = [...fresh, ...family].find(({ device }) => device === lost.device) ?? fresh[0];
  // With no successor yet, as between two DHCP leases, the lost address is remembered for the next report.
  return successor
    ? { address: successor.address, known: reported }
    : { address: current, known: [lost, ...reported] };
}

/** Changes `machine`, which the caller saves. */
export async function followAddresses(
  change: Change,
  machine: Machine,
  resource: WantedResource,
  reported: DeviceAddress[],
): Promise<void> {
  const current = resource.details?.address ?? '';
  const { address, known } = chooseAddress(current, machine.addresses ?? [], reported);
  machine.addresses = known;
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
