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

export function withPortOpened(ports: OpenedPort[], port: OpenedPort): OpenedPort[] {
  const open = ports.find((other) => isSameRange(other, port));
  const forAll = port.endpoints.length === 0 || open?.endpoints.length === 0;
  const endpoints = forAll ? [] : [...new Set([...(open?.endpoints ?? []), ...port.endpoints])].sort();
  return [...ports.filter((other) => other !== open), { ...port, endpoints }].sort(
    (left, right) => left.protocol.localeCompare(right.protocol) || left.from - right.from,
  );
}

/** A range that was open for every endpoint stays open for those of `declared` that are not named. */
export function withPortClosed(ports: OpenedPort[], port: OpenedPort, declared: string[]): OpenedPort[] {
  return ports.flatMap((open) => {
    if (!isSameRange(open, port)) return [open];
    if (port.endpoints.length === 0) return [];
    const before = open.endpoints.length === 0 ? declared : open.endpoints;
    const endpoints = before.filter((name) => !port.endpoints.includes(name)).sort();
    return endpoints.length === 0 ? [] : [{ ...open, endpoints }];
  });
}
