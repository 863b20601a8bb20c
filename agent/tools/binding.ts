import { lookup } from 'node:dns/promises';
import { SocketAddress } from 'node:net';
import { type NetworkInterfaceInfo, networkInterfaces } from 'node:os';

export interface Binding {
  /** Where others reach the machine. */
  ingress: string;
  /** Where a workload listens. The rest describes its interface. */
  address: string;
  cidr: string;
  device: string;
  mac: string;
  /** Empty unless the machine is known by name. */
  hostname: string;
}

/** Behind NAT no interface has the machine's address, and a workload listens on the first outward one. */
export async function findBinding(machineAddress: string, devices = networkInterfaces()): Promise<Binding> {
  // A new pod's first hooks can run before the cluster's DNS has its name, or while that has its last address.
  const { address: ingress, family } = await lookup(process.env.WISP_POD_IP || machineAddress);
  const all = Object.entries(devices).flatMap(([device, addresses = []]) =>
    addresses.map((entry) => ({ device, ...entry })),
  );
  const own =
    all.find(({ address }) => address === ingress) ??
    all.find((entry) => !entry.internal && entry.family === `IPv${family}`);
  return {
    ingress,
    address: own?.address ?? ingress,
    cidr: own?.cidr ? networkOf(own) : '',
    device: own?.device ?? '',
    mac: own?.mac ?? '',
    hostname: ingress === machineAddress ? '' : machineAddress,
  };
}

/** An interface's `cidr` holds its own address, where Juju gives the network's. */
function networkOf({ address, netmask, family, cidr }: NetworkInterfaceInfo): string {
  const mask = partsOf(netmask);
  const parts = partsOf(address).map((part, index) => part & (mask[index] ?? 0));
  const length = cidr?.split('/')[1];
  if (family === 'IPv4') return `${parts.join('.')}/${length}`;
  const whole = parts.map((part) => part.toString(16)).join(':');
  return `${new SocketAddress({ address: whole, family: 'ipv6' }).address}/${length}`;
}

function partsOf(address: string): number[] {
  if (!address.includes(':')) return address.split('.').map(Number);
  // An IPv6 address may end in a dotted IPv4 address, which URL parsing turns into hexadecimal groups.
  const groups = new URL(`http://[${address}]`).hostname.slice(1, -1);
  const [head = [], tail = []] = groups.split('::').map((half) => half.split(':').filter(Boolean));
  const zeros = Array<string>(8 - head.length - tail.length).fill('0');
  return [...head, ...zeros, ...tail].map((group) => Number.parseInt(group, 16));
}
