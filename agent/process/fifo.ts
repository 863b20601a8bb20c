import { execFile } from 'node:child_process';
import { constants, openSync } from 'node:fs';
import { Socket } from 'node:net';
import { promisify } from 'node:util';
import { cleanEnvironment } from '../../shared/contract/host/machine-directory.ts';

export async function makeFifos(paths: string[]): Promise<void> {
  await promisify(execFile)('mkfifo', ['-m', '600', '--', ...paths], { env: cleanEnvironment() });
}

export function openFifo(path: string, access: 'O_RDONLY' | 'O_WRONLY' | 'O_RDWR'): number {
  return openSync(path, constants[access] | constants.O_NONBLOCK);
}

/** Reads through the event loop, where a file stream would hold a thread for as long as the FIFO is quiet. */
export function streamOf(fd: number): Socket {
  return new Socket({ fd, readable: true, writable: false }).on('error', () => {});
}
