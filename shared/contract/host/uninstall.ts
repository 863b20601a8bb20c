import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { HOST } from '../host-paths.ts';
import { exists, ifMissing, removeForGood, removeIfEmpty } from './files.ts';
import { removeJujuTools, removeUnitHome, unitHomesOf } from './juju-files.ts';
import { agentConfigPath } from './machine-directory.ts';
import { removeUnmounted } from './mounts.ts';
import { endProcesses, taggedWithin } from './processes.ts';
import { RESTORE_SCRIPT } from './site-script.ts';
import { StorageLedger } from './storage-ledger.ts';

/** Whether the agent is installed on its host. A local machine's or a pod's has nothing outside its directory. */
export function isInstalled(directory: string): boolean {
  return dirname(directory) === HOST.machines;
}

/** Reads the host's owner file. Each part is undefined if it cannot be read. */
export async function readOwner(): Promise<{
  directory?: string | undefined;
  description?: string | undefined;
}> {
  const [directory = '', description] =
    (await readFile(HOST.owner, 'utf8').catch(ifMissing))?.split('\n') ?? [];
  return { directory: isInstalled(directory) ? directory : undefined, description: description || undefined };
}

/** Removes the systemd service without stopping it, so that the agent itself can call this. */
export async function removeService(): Promise<void> {
  if (!(await exists(HOST.serviceFile))) return;
  await systemctl('disable', HOST.service);
  await removeForGood(HOST.serviceFile);
  await systemctl('daemon-reload');
}

export async function systemctl(...words: string[]): Promise<void> {
  if (await exists(HOST.systemd)) await promisify(execFile)('systemctl', words);
}

/**
 * Ends a machine's processes, unmounts its storage and deletes its directory. With `keepWorkloads` only the agent's
 * own files go, since workloads may use their storage, their charm's directory and the Node that was fetched for the agent.
 */
export async function clearMachine(directory: string, keepWorkloads: boolean): Promise<void> {
  await restoreSite(directory);
  if (!keepWorkloads) {
    await endProcesses(taggedWithin(directory));
    for (const home of await unitHomesOf(directory)) await removeUnitHome(home);
    const ledger = await StorageLedger.open(directory);
    for (const entry of ledger.entries) await ledger.remove(entry);
    return removeUnmounted(directory);
  }
  const own = ['start', 'run-node', 'agent.mjs', 'tools', 'exec.sock'].map((name) => join(directory, name));
  for (const path of [agentConfigPath(directory), ...own]) await removeForGood(path);
}

/** Takes back the proxies and mirror that enrolment gave the host. */
async function restoreSite(directory: string): Promise<void> {
  const script = join(directory, RESTORE_SCRIPT);
  if (await exists(script)) await promisify(execFile)('/bin/sh', [script]);
}

/** The last step of an uninstall, after which the host can be enrolled again. Storage stays. */
export async function freeHost(): Promise<void> {
  await removeJujuTools();
  for (const folder of [HOST.machines, HOST.storage]) await removeIfEmpty(folder);
  await removeForGood(HOST.owner);
  await removeIfEmpty(HOST.root);
}

/** First unmounts any of them that the agent in the machine's `directory` has left mounted. */
export async function deleteVolumes(ids: string[], directory: string | undefined): Promise<void> {
  const paths = ids.map((id) => join(HOST.storage, id));
  const ledger = directory === undefined ? undefined : await StorageLedger.open(directory);
  for (const entry of ledger?.entries ?? []) {
    const { source } = entry.storage;
    if (source?.type === 'host' && paths.includes(source.directory)) await ledger?.remove(entry);
  }
  for (const path of paths) await removeUnmounted(path);
}
