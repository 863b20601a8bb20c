import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { endProcesses, TAG_VARIABLE, taggedWithin } from '../../../contract/host/processes.ts';
import { sandboxTag } from '../../../contract/host/sandbox.ts';
import { launch } from '../launch.ts';
import { shownFiles } from './host-files.ts';
import { type Boot, bootCommand } from './scripts.ts';
import { prepareMounts } from './tree.ts';

/** The user's home, and WISP_HOME, in which the cloud's directory is `clouds/ID`. */
export function privateDirectories(cloud: string): string[] {
  return [homedir(), resolve(cloud, '../..')].map((path) => (existsSync(path) ? realpathSync(path) : path));
}

/** Starts a sandbox whose root exists, after ending whatever is left of its last run. */
export async function bootSandbox(machine: Omit<Boot, 'shown'>, hidden: string[]): Promise<void> {
  const { location } = machine;
  await endProcesses(taggedWithin(location));
  const shown = prepareMounts(location, await shownFiles(hidden));
  const env = { [TAG_VARIABLE]: sandboxTag(location, 'keeper') };
  const started = await launch(bootCommand({ ...machine, shown }), { cwd: location, env });
  if ('pid' in started) return;
  await endProcesses(taggedWithin(location));
  throw new Error(started.complaint);
}
