import type { OpenedPort } from '../api/schemas/ports.ts';

export function formatPort({ protocol, from, to }: OpenedPort): string {
  if (protocol === 'icmp') return protocol;
  return `${from === to ? from : `${from}-${to}`}/${protocol}`;
}

export function isSameRange(left: OpenedPort, right: OpenedPort): boolean {
  return formatPort(left) === formatPort(right);
}

/**
 * Says why `unit` cannot open or close a range. Two ranges on a machine never overlap, so a unit names its own
 * range exactly and keeps off those of its neighbours. ICMP has no ports to share.
 */
export function portConflict(
  unit: string,
  port: OpenedPort,
  byUnit: Record<string, OpenedPort[]>,
): string | undefined {
  if (port.protocol === 'icmp') return undefined;
  for (const [owner, ports] of Object.entries(byUnit)) {
    const other = ports.find(
      ({ protocol, from, to }) => protocol === port.protocol && from <= port.to && port.from <= to,
    );
    if (other && !(owner === unit && isSameRange(other, port)))
      return `${formatPort(port)} (unit "${unit}"): port range conflicts with ${formatPort(other)} (unit "${owner}")`;
  }
  return undefined;
}
