import { randomInt } from 'node:crypto';
import type { Server } from 'node:http';
import { hasCode, WispError } from '../../shared/contract/errors.ts';
import { listenOnLoopback } from './http.ts';

/** Below the ports that the system lends to outgoing connections, so that it is still free after a restart. */
const FREE_PORTS = [17_000, 30_000] as const;
const TRIES = 50;

export async function listenForApi(
  port: number | undefined,
  listen: (port: number) => Promise<Server> = listenOnLoopback,
  flag = '--port',
): Promise<Server> {
  for (let tries = 1; ; tries++) {
    const candidate = port ?? randomInt(...FREE_PORTS);
    try {
      return await listen(candidate);
    } catch (error) {
      if (hasCode(error, 'EACCES')) {
        throw new WispError(
          'refused',
          `this user may not listen on port ${candidate}`,
          'Use a port above 1023.',
        );
      }
      if (!hasCode(error, 'EADDRINUSE')) throw error;
      if (port !== undefined || tries === TRIES) {
        throw new WispError(
          'refused',
          `port ${candidate} is already in use`,
          `Choose another with ${flag}, or stop the program that listens on it.`,
        );
      }
    }
  }
}
