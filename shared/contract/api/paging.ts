import { LIMITS } from '../limits.ts';
import { own } from '../lists.ts';
import type { Input, Output } from './routes/index.ts';
import type { Page } from './schemas/common.ts';
import type { ModelStatus } from './schemas/status.ts';

export async function readAll<Item>(readPage: (cursor?: string) => Promise<Page<Item>>): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await readPage(cursor);
    items.push(...page.items);
    cursor = page.next;
  } while (cursor !== undefined);
  return items;
}

interface StatusReader {
  call(name: 'status', input: Input<'status'>): Promise<Output<'status'>>;
}

/** Reads every page of a model's status into one document. */
export async function readStatus(
  client: StatusReader,
  model: string,
  limit: number = LIMITS.statusPageSize,
): Promise<ModelStatus> {
  try {
    return await readInPages(client, model, limit);
  } catch (error) {
    if ((error as { code?: string }).code !== 'too-large' || limit === 1) throw error;
    return readStatus(client, model, Math.ceil(limit / 8));
  }
}

async function readInPages(client: StatusReader, model: string, limit: number): Promise<ModelStatus> {
  let { status, next } = await client.call('status', { model, limit });
  while (next !== undefined) {
    const page = await client.call('status', { model, limit, cursor: next });
    mergePage(status, page.status);
    next = page.next;
  }
  return status;
}

function mergePage(status: ModelStatus, page: ModelStatus): void {
  Object.assign(status.machines, page.machines);
  if (page.leftovers) status.leftovers = { ...status.leftovers, ...page.leftovers };
  if (page.storage) status.storage = { storage: { ...status.storage?.storage, ...page.storage.storage } };
  for (const [name, application] of Object.entries(page.applications)) {
    const known = own(status.applications, name);
    if (!known) status.applications[name] = application;
    else if (application.units) known.units = Object.assign(known.units ?? {}, application.units);
  }
}
