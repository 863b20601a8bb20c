// The local cloud's directory. `kill-controller` clears it with no controller, so the CLI shares this part.

import { readdir, readFile, realpath, rm, rmdir } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { parseJson } from '../text/json.ts';
import { ensureFile, exists, ifMissing, makePrivateDirectory, removeWithRm, syncDirectory } from './files.ts';
import { tryLock } from './lock.ts';
import { endProcesses, taggedWithin } from './processes.ts';
import { findAgent, stopAgent } from './running-agent.ts';
import { handoverPath, innerDirectory, isSandbox } from './sandbox.ts';

export const LOCAL_ADDRESS = '127.0.0.1';
const LOCK_TIMEOUT_MS = 45_000;
const USABLE_ID = /^\w[\w.-]*$/;

const tagFile = z.object({
  format: z.literal(1),
  id: z.string(),
  kind: z.enum(['machine', 'volume']),
  modelUuid: z.string(),
});

type Tag = Omit<z.infer<typeof tagFile>, 'format'>;

interface Place {
  location: string;
  /** Kept apart from the resource, which its charm may damage. It is written first and removed last. */
  tag: string;
}

export interface LocalResource {
  id: string;
  kind: string;
  modelUuid: string;
}

export interface LocalDetails {
  location: string;
  address?: string;
  agentPid?: number | undefined;
}

/** A machine is a directory and a detached agent on this host, as a rule in a sandbox. A volume is a directory. */
export class LocalDirectory {
  readonly #directory: string;

  constructor(directory: string) {
    this.#directory = directory;
  }

  async observe(resource: LocalResource): Promise<LocalDetails | undefined> {
    const { location, tag } = await this.#placeOf(resource);
    const tagged = await exists(tag);
    if (resource.kind === 'volume') return tagged ? { location } : undefined;
    // Release stops the agent, so one that runs is ours even if its tag was deleted by hand.
    const agentPid = await findAgent(await agentDirectory(location));
    return tagged || agentPid ? { location, address: LOCAL_ADDRESS, agentPid } : undefined;
  }

  /** Tags the resource and makes its directory. `furnish` then runs before any other change to it. */
  protected make<Result>(
    resource: LocalResource,
    furnish: (location: string) => Promise<Result>,
  ): Promise<Result> {
    return this.alone(resource, async ({ location, tag }) => {
      const { id, kind, modelUuid } = resource;
      await ensureFile(tag, `${JSON.stringify({ format: 1, id, kind, modelUuid })}\n`);
      await makePrivateDirectory(location);
      return furnish(location);
    });
  }

  async delete(resource: LocalResource): Promise<void> {
    const stop = async (): Promise<string | undefined> => {
      const location = (await this.observe(resource))?.location;
      if (location && resource.kind === 'machine') await endProcesses(taggedWithin(location));
      else if (location) await this.detach(resource);
      return location;
    };
    // Hooks share the network that the lock lives in, so they are ended before it is asked for.
    const isOurs = await stop();
    return this.alone(resource, async ({ location, tag }) => {
      if (!((await stop()) ?? isOurs)) return;
      // A hook may have kept a mount of a volume, through which it can still change the tree.
      await removeWithRm(location);
      await syncDirectory(dirname(location)).catch(ifMissing);
      await removeTag(tag);
    });
  }

  release(resource: LocalResource): Promise<void> {
    return this.alone(resource, async ({ location, tag }) => {
      if (resource.kind === 'machine') await stopAgent(await agentDirectory(location));
      else await this.detach(resource);
      await removeTag(tag);
    });
  }

  /** Removing a mount point ends what is mounted on it, in every namespace. */
  async detach(volume: LocalResource): Promise<void> {
    const machines = resolve(await this.locate(volume), '../../machines');
    for (const name of (await readdir(machines).catch(ifMissing)) ?? [])
      await rmdir(handoverPath(join(machines, name), volume.id)).catch(ifMissing);
  }

  protected async locate(resource: LocalResource): Promise<string> {
    return (await this.#placeOf(resource)).location;
  }

  async list(): Promise<Tag[]> {
    const tags = join(this.#directory, 'tags');
    const found: Tag[] = [];
    for (const name of (await readdir(tags).catch(ifMissing)) ?? []) {
      const resource = name.endsWith('.json') ? await readTag(join(tags, name)) : undefined;
      if (resource) found.push(resource);
    }
    return found;
  }

  async #placeOf({ id, kind }: LocalResource): Promise<Place> {
    if (!USABLE_ID.test(id)) throw new Error(`${JSON.stringify(id)} is not a resource id`);
    const root = await canonical(resolve(this.#directory));
    return { location: join(root, `${kind}s`, id), tag: join(root, 'tags', `${id}.json`) };
  }

  /** Changes to one resource take turns, across processes too. */
  protected async alone<Result>(
    resource: LocalResource,
    change: (place: Place) => Promise<Result>,
  ): Promise<Result> {
    const place = await this.#placeOf(resource);
    for (
      const deadline = performance.now() + LOCK_TIMEOUT_MS;
      performance.now() < deadline;
      await sleep(20)
    ) {
      const unlock = await tryLock(`resource ${place.location}`);
      if (unlock) return change(place).finally(unlock);
    }
    throw new Error(`another process is still changing ${place.location}`);
  }
}

/** As the agent itself sees it. */
async function agentDirectory(location: string): Promise<string> {
  return (await isSandbox(location)) ? innerDirectory(location) : location;
}

async function removeTag(path: string): Promise<void> {
  await rm(path, { force: true });
  await syncDirectory(dirname(path)).catch(ifMissing);
}

async function readTag(path: string): Promise<Tag | undefined> {
  const text = await readFile(path, 'utf8').catch(ifMissing);
  if (text === undefined) return undefined;
  const tag = tagFile.safeParse(parseJson(text)).data;
  if (!tag) throw new Error(`${path} is damaged, or was written by a newer Wisp`);
  return { id: tag.id, kind: tag.kind, modelUuid: tag.modelUuid };
}

/** Processes' tags are compared as text, so a directory must have one spelling, whether or not it exists. */
async function canonical(path: string): Promise<string> {
  return (await realpath(path).catch(ifMissing)) ?? join(await canonical(dirname(path)), basename(path));
}
