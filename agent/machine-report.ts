import { readFile } from 'node:fs/promises';
import { networkInterfaces } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import type { DeviceAddress, MachineReport } from '../shared/contract/api/schemas/machine-report.ts';
import { messageOf } from '../shared/contract/errors.ts';
import { parseStartTime } from '../shared/contract/host/proc.ts';
import { LIMITS } from '../shared/contract/limits.ts';
import type { Machine } from './machine.ts';
import { report } from './report.ts';
import { pause } from './waiting.ts';

/** Looking costs one system call, and the controller hears only of a change. */
const LOOK_EVERY_MS = 2000;
const LINK_LOCAL = /^(?:169\.254\.|fe[89ab].:)/i;

/** Tells the controller of this boot and of each change of address, until the signal aborts. */
export async function keepReporting(
  { controller, hookTurns, poller }: Machine,
  signal: AbortSignal,
): Promise<void> {
  let sent: MachineReport | undefined;
  const look = async (): Promise<void> => {
    try {
      const seen = { boot: sent?.boot ?? (await readBoot()), addresses: listAddresses() };
      if (isDeepStrictEqual(seen, sent)) return;
      await controller.call('reportMachine', seen, signal);
      // An agent is not woken for its own changes. After the first report, each unit asks for a hook anyway.
      if (sent) poller.pollNow();
      sent = seen;
    } catch (error) {
      if (!signal.aborted) report(`cannot report the machine: ${messageOf(error)}`);
    }
  };
  // The first report holds the machine's hook lock, so that no hook runs with the address from before a reboot.
  await hookTurns.take(undefined, look);
  while (!signal.aborted) await pause(LOOK_EVERY_MS, signal).then(look, () => {});
}

/** A container restarts while its kernel runs on, so the start of its first process counts too. */
async function readBoot(): Promise<string> {
  const kernel = await readFile('/proc/sys/kernel/random/boot_id', 'utf8');
  // A host may hide other users' processes.
  const first = await readFile('/proc/1/stat', 'utf8').then(parseStartTime, () => '');
  return `${kernel.trim()} ${first}`;
}

function listAddresses(): DeviceAddress[] {
  return Object.entries(networkInterfaces())
    .flatMap(([device, entries = []]) =>
      entries.flatMap(({ address, internal }) =>
        internal || LINK_LOCAL.test(address) ? [] : { device, address },
      ),
    )
    .slice(0, LIMITS.addressesPerMachine);
}
