import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { messageOf } from '../shared/contract/errors.ts';
import { cleanEnvironment } from '../shared/contract/host/machine-directory.ts';
import { formatDuration, MINUTE } from '../shared/contract/text/duration.ts';
import type { Machine } from './machine.ts';
import { pause } from './waiting.ts';

const LONGEST_SHUTDOWN_MS = 10 * MINUTE;

/** Call it within `hookTurns`, the machine's hook lock, so that no hook starts while the host goes down. */
export async function reboot({ config, log }: Machine, unit: string, signal: AbortSignal): Promise<never> {
  const [program = '', ...args] = config.rebootCommand ?? [];
  log.add({ level: 'INFO', unit, source: 'agent', message: 'rebooting the machine, as the charm asked' });
  await log.flush(unit);
  await promisify(execFile)(program, args, { env: cleanEnvironment() }).catch((error) => {
    throw new Error(`cannot reboot the machine: ${messageOf(error).trim()}`);
  });
  await pause(LONGEST_SHUTDOWN_MS, signal);
  throw new Error(`cannot reboot the machine: it still runs after ${formatDuration(LONGEST_SHUTDOWN_MS)}`);
}
