import { readdir, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import pMap from 'p-map';
import { stopHost } from '../../infra/local/control.ts';
import { hasCode, messageOf } from '../../shared/contract/errors.ts';
import { removeForGood } from '../../shared/contract/host/files.ts';
import { LocalDirectory, type LocalResource } from '../../shared/contract/host/local-directory.ts';
import { SECOND } from '../../shared/contract/text/duration.ts';
import { counted } from '../../shared/contract/text/words.ts';
import { CommandError } from '../errors.ts';
import { controllerDirectories } from '../home/paths.ts';
import type { LocalHost } from '../home/settings.ts';
import { poll } from '../waiting.ts';

const DELETION_TIMEOUT = 20 * SECOND;
const CONCURRENT_DELETIONS = 16;

export interface LocalResources {
  machines: LocalResource[];
  volumes: LocalResource[];
}

export interface KillReport extends LocalResources {
  /** Where the data of each kept volume is. */
  kept: string[];
  /** The cloud's directory, if anything is still in it. */
  remains: string | undefined;
}

function cloudOf(local: LocalHost): LocalDirectory {
  return new LocalDirectory(controllerDirectories(local.id).cloud);
}

export async function resourcesOf(local: LocalHost): Promise<LocalResources> {
  const resources = await cloudOf(local).list();
  return {
    machines: resources.filter(({ kind }) => kind === 'machine'),
    volumes: resources.filter(({ kind }) => kind === 'volume'),
  };
}

/** Goes straight to the cloud, so it needs no working controller. The data goes last, once nothing is left to track. */
export async function killLocal(local: LocalHost, destroyStorage: boolean): Promise<KillReport> {
  const directories = controllerDirectories(local.id);
  const cloud = cloudOf(local);
  // Stopped first, so that it cannot make again what is being deleted.
  await stopHost(directories.data);
  try {
    const { machines, volumes } = await resourcesOf(local);
    await deleteAll(cloud, machines);
    if (destroyStorage) await deleteAll(cloud, volumes);
    const kept = destroyStorage ? [] : await releaseAll(cloud, volumes);
    await removeForGood(directories.data);
    return {
      machines,
      volumes,
      kept,
      remains: (await removeIfEmpty(directories.cloud)) ? undefined : directories.cloud,
    };
  } catch (error) {
    const advice =
      'The controller is stopped, and its records are kept. Clear the cause and repeat the command.';
    throw new CommandError(messageOf(error), advice);
  }
}

async function deleteAll(cloud: LocalDirectory, resources: LocalResource[]): Promise<void> {
  const failures: string[] = [];
  const attempt = (resource: LocalResource): Promise<unknown> =>
    deleteAndConfirm(cloud, resource).catch((error) =>
      failures.push(`${resource.kind} ${resource.id}: ${messageOf(error)}`),
    );
  await pMap(resources, attempt, { concurrency: CONCURRENT_DELETIONS });
  if (failures.length === 0) return;
  throw new Error([`${counted(failures.length, 'resource')} could not be deleted`, ...failures].join('\n'));
}

async function deleteAndConfirm(cloud: LocalDirectory, resource: LocalResource): Promise<void> {
  const attempt = async (): Promise<string | undefined> => {
    await cloud.delete(resource);
    return (await cloud.observe(resource))?.location;
  };
  let location: string | undefined;
  for await (location of poll(attempt, AbortSignal.timeout(DELETION_TIMEOUT))) {
    if (location === undefined) return;
  }
  throw new Error(`it is still at ${location}`);
}

async function releaseAll(cloud: LocalDirectory, volumes: LocalResource[]): Promise<string[]> {
  const locations: string[] = [];
  for (const volume of volumes) {
    const details = await cloud.observe(volume);
    await cloud.release(volume);
    if (details) locations.push(details.location);
  }
  return locations;
}

/** Removes the cloud's directory only if its own folders are empty: what was released earlier lives there too. */
async function removeIfEmpty(directory: string): Promise<boolean> {
  try {
    for (const name of await readdir(directory)) await rmdir(join(directory, name));
    await rmdir(directory);
    return true;
  } catch (error) {
    if (hasCode(error, 'ENOTEMPTY') || hasCode(error, 'ENOTDIR')) return false;
    if (hasCode(error, 'ENOENT')) return true;
    throw error;
  }
}
