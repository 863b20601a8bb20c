import { readdir, readFile, realpath, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import {
  ensureFile,
  exists,
  ifMissing,
  makePrivateDirectory,
  removeForGood,
  syncDirectory,
} from '../../contract/host/files.ts';
import { tryLock } from '../../contract/host/lock.ts';
import { writeAgentConfig } from '../../contract/host/machine-directory.ts';
import { endProcesses, taggedWithin } from '../../contract/host/processes.ts';
import { findAgent, stopAgent } from '../../contract/host/running-agent.ts';
import { parseJson } from '../../contract/text/json.ts';
import type { ResourceDetails, ResourceRef } from '../../records/entities/resource.ts';
import type { Cloud, ResourceSpec } from '../cloud.ts';
import { startAgent } from './agent-process.ts';

export interface LocalCloudOptions {
  directory: string;
  /** The bundled agent. Only `create` needs it. */
  agentFile?: string | undefined;
}

const ADDRESS = '127.0.0.1';
const LOCK_TIMEOUT_MS = 45_000;
const USABLE_ID = /^\w[\w.-]*$/;

const tagFile = z.object({
  format: z.literal(1),
  id: z.string(),
  kind: z.enum(['machine', 'volume']),
  modelUuid: z.string(),
});

interface Place {
  location: string;
  /** Kept apart from the resource, which its charm may damage. It is written first and removed last. */
  tag: string;
}

/** A machine is a directory and a detached agent on this host. A volume is a directory. */
export class LocalCloud implements Cloud {
  readonly #options: LocalCloudOptions;

  constructor(options: LocalCloudOptions) {
    this.#options = options;
  }

  async observe(resource: ResourceRef): Promise<ResourceDetails | undefined> {
    const { location, tag } = await this.#placeOf(resource);
    const tagged = await exists(tag);
    if (resource.kind === 'volume') return tagged ? { location } : undefined;
    // Release stops the agent, so one that runs is ours even if its tag was deleted by hand.
    const agentPid = await findAgent(location);
    return tagged || agentPid ? { location, address: ADDRESS, agentPid } : undefined;
  }

  create(spec: ResourceSpec): Promise<ResourceDetails> {
    return this.#alone(spec, async ({ location, tag }) => {
      const { id, kind, modelUuid } = spec;
      await ensureFile(tag, `${JSON.stringify({ format: 1, id, kind, modelUuid })}\n`);
      await makePrivateDirectory(location);
      if (spec.kind !== 'machine') return { location };
      const { agentFile } = this.#options;
      if (!agentFile) throw new Error('the local cloud was given no agent to run');
      await writeAgentConfig(location, spec.agent);
      const agentPid = (await findAgent(location)) ?? (await startAgent(agentFile, location));
      return { location, address: ADDRESS, agentPid };
    });
  }

  delete(resource: ResourceRef): Promise<void> {
    return this.#alone(resource, async ({ location, tag }) => {
      if (!(await this.observe(resource))) return;
      if (resource.kind === 'machine') await endProcesses(taggedWithin(location));
      await removeForGood(location);
      await removeTag(tag);
    });
  }

  release(resource: ResourceRef): Promise<void> {
    return this.#alone(resource, async ({ location, tag }) => {
      if (resource.kind === 'machine') await stopAgent(location);
      await removeTag(tag);
    });
  }

  async locate(resource: ResourceRef): Promise<string> {
    return (await this.#placeOf(resource)).location;
  }

  async list(): Promise<ResourceRef[]> {
    const tags = join(this.#options.directory, 'tags');
    const found: ResourceRef[] = [];
    for (const name of (await readdir(tags).catch(ifMissing)) ?? []) {
      const resource = name.endsWith('.json') ? await readTag(join(tags, name)) : undefined;
      if (resource) found.push(resource);
    }
    return found;
  }

  async #placeOf({ id, kind }: ResourceRef): Promise<Place> {
    if (!USABLE_ID.test(id)) throw new Error(`${JSON.stringify(id)} is not a resource id`);
    const root = await canonical(resolve(this.#options.directory));
    return { location: join(root, `${kind}s`, id), tag: join(root, 'tags', `${id}.json`) };
  }

  /** Changes to one resource take turns, across processes too. */
  async #alone<Result>(resource: ResourceRef, change: (place: Place) => Promise<Result>): Promise<Result> {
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

async function removeTag(path: string): Promise<void> {
  await rm(path, { force: true });
  await syncDirectory(dirname(path)).catch(ifMissing);
}

async function readTag(path: string): Promise<ResourceRef | undefined> {
  const text = await readFile(path, 'utf8').catch(ifMissing);
  if (text === undefined) return undefined;
  const tag = tagFile.safeParse(parseJson(text)).data;
  if (!tag) throw new Error(`${path} is damaged, or was written by a newer Wisp`);
  return { id: tag.id, kind: tag.kind, modelUuid: tag.modelUuid };
}

/** Marks are compared as text, so a directory must have one spelling, whether or not it exists. */
async function canonical(path: string): Promise<string> {
  return (await realpath(path).catch(ifMissing)) ?? join(await canonical(dirname(path)), basename(path));
}
