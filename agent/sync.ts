import { stat } from 'node:fs/promises';
import { ifMissing, runForFault } from '../shared/contract/host/files.ts';

/** Makes all that any process wrote to the file systems of these paths survive a power cut. A missing path has none. */
export async function syncFileSystems(...paths: string[]): Promise<void> {
  const byDevice = new Map<number, string>();
  for (const path of paths) {
    const device = (await stat(path).catch(ifMissing))?.dev;
    if (device !== undefined && !byDevice.has(device)) byDevice.set(device, path);
  }
  if (byDevice.size === 0) return;
  // Node has no call for syncfs.
  const fault = await runForFault('sync', '-f', '--', ...byDevice.values());
  if (fault !== undefined) throw new Error(fault.replace(/^sync: /, ''));
}
