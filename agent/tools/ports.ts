import { isDeepStrictEqual } from 'node:util';
import { type OpenedPort, openedPort } from '../../shared/contract/api/schemas/ports.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { quote } from '../../shared/contract/text/words.ts';
import { formatPort, isSameRange, portConflict } from '../../shared/contract/values/ports.ts';
import type { HookContext } from '../context/context.ts';
import { type Tool, type ToolCall, UsageError } from './tool.ts';

const CHANGING = {
  usage: '[--endpoints NAME,...] PORT[-PORT][/tcp|/udp] | icmp',
  options: { endpoints: { type: 'string' } },
  mostArguments: 1,
} as const;

export const openPort: Tool = {
  ...CHANGING,
  run: (context, call): Promise<void> => changePorts(context, call, 'open', withPortOpened),
};

export const closePort: Tool = {
  ...CHANGING,
  run: (context, call): Promise<void> =>
    changePorts(context, call, 'close', (ports, port) => withPortClosed(ports, port, context.hook.endpoints)),
};

export const openedPorts: Tool = {
  usage: '[--endpoints]',
  options: { endpoints: { type: 'boolean' } },
  mostArguments: 0,
  run: (context, { flags }): string[] =>
    currentPorts(context).map((port) =>
      flags.has('endpoints') ? `${formatPort(port)} (${port.endpoints.join(',') || '*'})` : formatPort(port),
    ),
};

function currentPorts({ hook, writes }: HookContext): OpenedPort[] {
  return writes.all().ports ?? hook.ports ?? [];
}

async function changePorts(
  context: HookContext,
  call: ToolCall,
  verb: 'open' | 'close',
  apply: (ports: OpenedPort[], port: OpenedPort) => OpenedPort[],
): Promise<void> {
  const { hook, unit, writes } = context;
  const port = parsePort(context, call);
  // Charms open their ports again in every hook, which must cost no request.
  const known = hook.ports?.some((open) => isSameRange(open, port));
  const neighbours = known ? {} : (await context.ask('neighbourPorts', {})).units;
  const conflict = portConflict(unit, port, { ...neighbours, [unit]: currentPorts(context) });
  if (conflict) throw new Error(`cannot ${verb} ${conflict}`);
  const ports = apply(currentPorts(context), port);
  if (ports.length > LIMITS.portRangesPerUnit)
    throw new Error(`a unit opens at most ${LIMITS.portRangesPerUnit} port ranges`);
  writes.change({ ports: isDeepStrictEqual(ports, hook.ports ?? []) ? undefined : ports });
}

function parsePort({ hook, application }: HookContext, { args: [text], values }: ToolCall): OpenedPort {
  if (text === undefined) throw new UsageError('no port or range specified');
  const endpoints = (values.get('endpoints') ?? '').split(/[\s,]+/).filter(Boolean);
  const unknown = endpoints.find((name) => !hook.endpoints.includes(name));
  if (unknown) throw new Error(`endpoint ${quote(unknown)} for application ${quote(application)} not found`);
  if (text.toLowerCase() === 'icmp') return { protocol: 'icmp', from: -1, to: -1, endpoints };
  const [, from, to = from, protocol = 'tcp'] =
    /^(\d+)(?:-(\d+))?(?:\/(.*))?$/.exec(text.toLowerCase()) ?? [];
  if (from === undefined) throw new UsageError(`invalid port ${quote(text)}`);
  if (protocol === 'icmp') throw new UsageError(`protocol "icmp" doesn't support any ports; got "${from}"`);
  if (protocol !== 'tcp' && protocol !== 'udp')
    throw new UsageError(`invalid protocol ${quote(protocol)}, expected "tcp", "udp", or "icmp"`);
  if (Number(from) > Number(to)) throw new UsageError(`invalid port range ${text}`);
  const port = openedPort.safeParse({ protocol, from: Number(from), to: Number(to), endpoints }).data;
  if (!port) throw new UsageError(`port range bounds must be between 1 and 65535, got ${from}-${to}`);
  return port;
}

function withPortOpened(ports: OpenedPort[], port: OpenedPort): OpenedPort[] {
  const open = ports.find((other) => isSameRange(other, port));
  const forAll = port.endpoints.length === 0 || open?.endpoints.length === 0;
  const endpoints = forAll ? [] : [...new Set([...(open?.endpoints ?? []), ...port.endpoints])].sort();
  return [...ports.filter((other) => other !== open), { ...port, endpoints }].sort(
    (left, right) => left.protocol.localeCompare(right.protocol) || left.from - right.from,
  );
}

/** A range that was open for every endpoint stays open for those of `declared` that are not named. */
function withPortClosed(ports: OpenedPort[], port: OpenedPort, declared: string[]): OpenedPort[] {
  return ports.flatMap((open) => {
    if (!isSameRange(open, port)) return [open];
    if (port.endpoints.length === 0) return [];
    const before = open.endpoints.length === 0 ? declared : open.endpoints;
    const endpoints = before.filter((name) => !port.endpoints.includes(name)).sort();
    return endpoints.length === 0 ? [] : [{ ...open, endpoints }];
  });
}
