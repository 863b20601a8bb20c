// What an agent keeps at Juju's paths, where charms and their libraries look. A host may also hold Juju's own files, or
// the charms that an earlier enrolment kept, so each unit's directory names the machine that it belongs to.

import { readdir, readFile, readlink, rename, rm, symlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { JUJU } from '../host-paths.ts';
import {
  ensureFile,
  exists,
  ifMissing,
  makeDirectories,
  removeForGood,
  removeIfEmpty,
  removeTree,
} from './files.ts';
import { unmountWithin } from './mounts.ts';

export function unitTag(unit: string): string {
  return `unit-${unit.replace('/', '-')}`;
}

/** Makes `home` the machine's. One that an earlier enrolment kept is moved aside, since its workload may still run. */
export async function claimUnitHome(machineDirectory: string, home: string): Promise<void> {
  const owner = await ownerOf(home);
  if (owner === machineDirectory) return;
  if (owner !== undefined) await rename(home, `${home}.kept-${basename(owner)}`);
  // A directory with no owner would be taken for Juju's, so a new one gets its name last.
  const made = (await exists(home)) ? home : join(dirname(home), `.${basename(home)}`);
  makeDirectories(made, 0o755);
  await ensureFile(join(made, JUJU.ownerFile), `${machineDirectory}\n`, 0o644);
  await rename(made, home);
}

export async function unitHomesOf(machineDirectory: string): Promise<string[]> {
  const homes = ((await readdir(JUJU.agents).catch(ifMissing)) ?? []).map((name) => join(JUJU.agents, name));
  const owners = await Promise.all(homes.map(ownerOf));
  return homes.filter((_, index) => owners[index] === machineDirectory);
}

/** The owner's file goes last, so that what a failure leaves is found again. */
export async function removeUnitHome(home: string): Promise<void> {
  // A charm may have bound its storage into its own directory.
  await unmountWithin(home);
  for (const name of (await readdir(home).catch(ifMissing)) ?? [])
    if (name !== JUJU.ownerFile) await removeTree(join(home, name));
  await rm(join(JUJU.tools, basename(home)), { force: true });
  await removeForGood(home);
}

/** Points `link` at one of the tools. Anything else that has the name is not ours to replace. */
export async function linkTool(link: string, target: string): Promise<void> {
  const present = await toolLinkedFrom(link);
  if (present === target) return;
  if (present !== undefined) await rm(link);
  await symlink(target, link);
}

/** Removes the tools that a Wisp agent has written, and then each of Juju's directories that is empty. */
export async function removeJujuTools(): Promise<void> {
  const entries = ((await readdir(JUJU.tools).catch(ifMissing)) ?? []).map((name) => join(JUJU.tools, name));
  for (const directory of entries.filter((path) => basename(path).startsWith('machine-'))) {
    if ((await ownerOf(directory)) === undefined) continue;
    for (const link of [...entries, ...JUJU.commands])
      if (`${await toolLinkedFrom(link)}/`.startsWith(`${directory}/`)) await rm(link);
    await removeForGood(directory);
  }
  for (const folder of [JUJU.tools, JUJU.agents, JUJU.root]) await removeIfEmpty(folder);
}

async function toolLinkedFrom(link: string): Promise<string | undefined> {
  const target = await readlink(link).catch(() => undefined);
  return target?.startsWith(`${JUJU.tools}/`) ? target : undefined;
}

async function ownerOf(directory: string): Promise<string | undefined> {
  return (await readFile(join(directory, JUJU.ownerFile), 'utf8').catch(ifMissing))?.trim() || undefined;
}
