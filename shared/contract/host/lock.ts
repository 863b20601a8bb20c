import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { hasCode } from '../errors.ts';

/**
 * Takes a host-wide lock and gives the way to let go of it, or undefined if it is held. It is an abstract socket:
 * the kernel frees it when its process dies, and deleting a directory does not.
 */
export async function tryLock(name: string): Promise<(() => void) | undefined> {
  const server = createServer((socket) => socket.destroy()).unref();
  server.listen(`\0wisp-${createHash('sha256').update(name).digest('hex')}`);
  try {
    await once(server, 'listening');
    return () => void server.close();
  } catch (error) {
    if (hasCode(error, 'EADDRINUSE')) return undefined;
    throw error;
  }
}
