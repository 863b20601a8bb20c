// The selectors of `status`: Juju's, and the statuses that only Wisp has.
import { BlockList, isIP } from 'node:net';
import type { ModelStatus } from '../../shared/contract/api/schemas/status.ts';
import { quote } from '../../shared/contract/text/words.ts';
import { UsageError } from '../errors.ts';
import { namePattern } from '../input/values.ts';

/** What one thing in a model can be selected by. */
export interface Traits {
  names: string[];
  statuses: string[];
  addresses?: (string | undefined)[];
  /** Such as `80/tcp`, `8000-8099/udp` or `icmp`. */
  ports?: string[] | undefined;
  exposed?: boolean | undefined;
  /** `APPLICATION/leader`, if the unit is the leader. */
  leader?: string | undefined;
}

export type Selector = (traits: Traits, status: ModelStatus) => boolean;

const KINDS =
  'Give a name or pattern (mysql, mysql/0, mysql/leader, 3, my*), a status (error), exposed, not exposed, ' +
  'a port (80/tcp), an address or a subnet (10.0.0.0/24).';
const PHRASES = /^(not exposed|provisioning error)$/;
const HIGHEST_PORT = 65_535;

/** A thing is selected if any of them holds. A phrase may come as two arguments, as `not exposed` does in Juju. */
export function parseSelectors(given: string[]): Selector[] {
  const words = given.map((word) => word.toLowerCase());
  const selectors: Selector[] = [];
  while (words.length > 0) {
    const length = PHRASES.test(words.slice(0, 2).join(' ')) ? 2 : 1;
    selectors.push(parseSelector(words.splice(0, length).join(' ')));
  }
  return selectors;
}

function parseSelector(text: string): Selector {
  if (text === 'not exposed') return ({ exposed }) => exposed === false;
  if (PHRASES.test(text)) return ({ statuses }) => statuses.includes(text);
  if (/^[\d-]+\/(tcp|udp)$/.test(text)) return portSelector(text);
  if (/^(\d+\.[\d.]*|[\da-f.]*:[\da-f.:]*)(\/.*)?$/.test(text)) return subnetSelector(text);
  if (!/^([a-z0-9][\w./-]{0,252}|[a-z0-9*][a-z0-9*/-]{0,199})$/.test(text))
    throw new UsageError(`${quote(text)} is not a selector`, KINDS);
  if (text.includes('*')) {
    const pattern = namePattern(text);
    return ({ names, leader = '' }) =>
      (text.endsWith('/leader') ? [leader] : names).some((name) => pattern.test(name));
  }
  const range = rangeOf(text);
  return ({ names, statuses, addresses = [], ports = [], exposed, leader }, { machines }) =>
    [...names, ...statuses, ...ports, leader, exposed && 'exposed'].includes(text) ||
    addresses.some((address) => address?.toLowerCase() === text) ||
    // A number is a machine's id, or else a port.
    (range !== undefined && !Object.hasOwn(machines, text) && ports.some((port) => overlaps(range, port)));
}

interface PortRange {
  from: number;
  to: number;
  protocol: string | undefined;
}

function rangeOf(text: string): PortRange | undefined {
  const [, from, to = from, protocol] = /^(\d+)(?:-(\d+))?(?:\/(tcp|udp))?$/.exec(text) ?? [];
  const range = { from: Number(from), to: Number(to), protocol };
  return range.from >= 1 && range.from <= range.to && range.to <= HIGHEST_PORT ? range : undefined;
}

function overlaps({ from, to, protocol }: PortRange, opened: string): boolean {
  const open = rangeOf(opened);
  return (
    open !== undefined && (protocol ?? open.protocol) === open.protocol && from <= open.to && open.from <= to
  );
}

function portSelector(text: string): Selector {
  const range = rangeOf(text);
  if (!range)
    throw new UsageError(`${quote(text)} is not a port or a rising range of ports from 1 to ${HIGHEST_PORT}`);
  return ({ ports = [] }) => ports.some((port) => overlaps(range, port));
}

/** One address is the smallest subnet. */
function subnetSelector(text: string): Selector {
  const [, network = '', bits] = /^([^/]*)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  const version = isIP(network);
  const [family, most] = version === 6 ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
  const prefix = Number(bits ?? most);
  if (version === 0 || prefix > most)
    throw new UsageError(`${quote(text)} is not an address or a subnet (such as 10.0.0.7 or 10.0.0.0/24)`);
  const subnet = new BlockList();
  subnet.addSubnet(network, prefix, family);
  return ({ addresses = [] }) =>
    addresses.some((address = '') => isIP(address) === version && subnet.check(address, family));
}
