// Hands volumes to a sandbox. A directory in the machine's `handover` says that the volume of that name is attached.

import { existsSync } from 'node:fs';
import { mkdir, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../../../contract/host/files.ts';
import { runTool } from '../../../contract/host/run-tool.ts';
import { findSandbox, handoverPath, isHostRoot, SANDBOX_ID } from '../../../contract/host/sandbox.ts';
import { HANDOVER } from './scripts.ts';

/** By id, the directory of each volume that a boot must mount. */
export async function attachedVolumes(location: string, volumes: string): Promise<Map<string, string>> {
  const ids = (await readdir(handoverPath(location, '')).catch(ifMissing)) ?? [];
  return new Map(ids.map((id) => [id, join(volumes, id)] as const).filter(([, path]) => existsSync(path)));
}

/** Gives the volume's path within the sandbox. One that is down gets the volume when it next boots. */
export async function handOverVolume(location: string, id: string, volume: string): Promise<string> {
  const point = handoverPath(location, id);
  // Root's own files, from a machine that was not isolated, would be read-only to a sandbox.
  if (isHostRoot() && (await stat(volume)).uid !== SANDBOX_ID)
    await runTool('chown', '-R', `${SANDBOX_ID}:${SANDBOX_ID}`, '--', volume);
  await mkdir(point, { recursive: true });
  const { keeper } = (await findSandbox(location)) ?? {};
  if (keeper !== undefined) {
    const user = isHostRoot() ? [] : ['--user', '--preserve-credentials'];
    const mount = ['sh', '-c', 'mountpoint -q "$2" || mount --bind "$1" "$2"', 'sh', volume, point];
    await runTool('nsenter', `--target=${keeper}`, '--mount', ...user, ...mount);
  }
  return `${HANDOVER}/${id}`;
}
