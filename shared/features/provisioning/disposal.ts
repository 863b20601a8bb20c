// Deleting and releasing what is in a cloud.

import { LISTING_LAG } from '../../clouds/cloud.ts';
import { messageOf } from '../../contract/errors.ts';
import { chunks, earliest } from '../../contract/lists.ts';
import { SECOND } from '../../contract/text/duration.ts';
import { listed } from '../../contract/text/words.ts';
import { type Change, transact } from '../../kernel/change.ts';
import type { WorkKey } from '../../kernel/marks.ts';
import { decode } from '../../kernel/store/collection.ts';
import { EarlierReading } from '../../kernel/store/earlier-reading.ts';
import { readOne } from '../../kernel/store/reading.ts';
import { recordEvent } from '../../records/entities/event.ts';
import {
  keptWithin,
  leftoverIndex,
  type Resource,
  type ResourceDetails,
  resources,
  saveResource,
} from '../../records/entities/resource.ts';
import { confirmAccount, openCloud } from '../cloud-access/open.ts';
import type { WorkerContext } from '../context.ts';
import { recordAttempt, type Setback } from './attempt.ts';
import { wasNeverAskedFor } from './planning.ts';

/** Recording an outcome takes up to three of a transaction's items. */
const BATCH_SIZE = 30;
/** How long a batch's outcomes wait to be recorded together. */
const BATCH_PATIENCE = SECOND;

interface Outcome {
  resource: Resource;
  /** None once it is confirmed gone. */
  setback: Setback | undefined;
}

/** Marks these resources as due for a try, in batches: work for each would be most of what a large removal costs. */
export function markDisposalDue(change: Change, model: string, ids: string[]): void {
  for (const batch of chunks(ids, BATCH_SIZE))
    change.markDue({ kind: 'disposal', model, id: batch.join(',') });
}

/** Tries each resource of a batch once. One that is slow holds up no other, and one that remains goes on as a batch of its own. */
export async function disposeBatch(
  context: WorkerContext,
  { model, id }: WorkKey,
): Promise<number | undefined> {
  const ids = id.split(',');
  const items = await context.store.get(ids.map((each) => resources.key(model, each)));
  const batch = items.map((item) => decode<Resource>(item)).filter(({ goal }) => goal !== 'create');
  const retryAt = ids.length === 1 ? batch[0]?.retryAt : undefined;
  if (retryAt !== undefined && retryAt > context.now()) return retryAt;

  const reading = new EarlierReading(items);
  const record = (outcomes: Outcome[]) => recordOutcomes(context, reading, outcomes, ids.length > 1);
  const tries = batch.map(
    async (resource): Promise<Outcome> => ({ resource, setback: await tryDisposal(context, resource) }),
  );
  const quick = await within(BATCH_PATIENCE, tries);
  const slow = tries.filter((_, index) => !quick[index]);
  const dueTimes = await Promise.all([
    record(quick.filter((outcome) => outcome !== undefined)),
    ...slow.map(async (outcome) => record([await outcome])),
  ]);
  return earliest(dueTimes);
}

/** Gives undefined in the place of each that took longer. */
function within<Value>(milliseconds: number, promises: Promise<Value>[]): Promise<(Value | undefined)[]> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), milliseconds);
  });
  return Promise.all(promises.map((each) => Promise.race([each, late]))).finally(() => clearTimeout(timer));
}

/** Gives the time of the next try, unless the resources that remain are `split` into batches of their own. */
function recordOutcomes(
  context: WorkerContext,
  reading: EarlierReading,
  outcomes: Outcome[],
  split: boolean,
): Promise<number | undefined> {
  return transact(context, async (change) => {
    const keys = outcomes.map(({ resource }) => resources.key(resource.modelUuid, resource.id));
    reading.lend(change, keys);
    await change.prefetch(keys);
    let dueAt: number | undefined;
    for (const { resource, setback } of outcomes) {
      dueAt = await (setback ? recordAttempt(change, resource, setback) : recordGone(change, resource));
      if (split && dueAt !== undefined) markDisposalDue(change, resource.modelUuid, [resource.id]);
    }
    return split ? undefined : dueAt;
  });
}

async function tryDisposal(context: WorkerContext, resource: Resource): Promise<Setback | undefined> {
  const startedAt = context.now();
  const kept = await keptWithin(context.store, resource);
  if (kept.length > 0) {
    const names = kept.map(({ owner }) => `${owner.kind} ${owner.id}`);
    return { heldBy: `${listed(names)} must first be confirmed released` };
  }
  const sparing = await mustSpare(context, resource);
  let remains: ResourceDetails | undefined;
  try {
    const cloud = await openCloud(context, resource);
    if (wasNeverAskedFor(cloud, resource)) return undefined;
    await (resource.goal === 'release' ? cloud.release(resource) : cloud.delete({ ...resource, sparing }));
    if (resource.strip) await cloud.stripFinalizers?.(resource);
    remains = await cloud.observe(resource);
    if (!remains) await confirmAccount(cloud, resource);
  } catch (error) {
    return { error: messageOf(error) };
  }
  const confirmed = remains === undefined && (resource.unsettledUntil ?? 0) <= startedAt;
  return confirmed ? undefined : { heldBy: remains?.heldBy };
}

/** Read afresh, since a release may have been recorded just before `keptWithin` looked. */
async function mustSpare(context: WorkerContext, { kind, modelUuid, id }: Resource): Promise<boolean> {
  if (kind !== 'network') return false;
  const releasedAt = (await readOne(context.store, resources.key(modelUuid, id)))?.releasedWithinAt;
  return releasedAt !== undefined && context.now() < releasedAt + LISTING_LAG;
}

async function noteRelease(change: Change, { goal, within, modelUuid }: Resource): Promise<void> {
  const holder =
    goal === 'release' && within ? await change.get(resources.key(modelUuid, within)) : undefined;
  if (holder?.kind === 'network') saveResource(change, { ...holder, releasedWithinAt: change.now });
}

async function recordGone(change: Change, { modelUuid, id }: Resource): Promise<undefined> {
  const resource = await change.get(resources.key(modelUuid, id));
  if (!resource) return;
  change.delete(resources.key(modelUuid, id));
  await noteRelease(change, resource);
  if (resource.leftoverSince === undefined) return void change.markDue({ kind: 'removal', model: modelUuid });
  change.delete(leftoverIndex.key(id));
  recordEvent(change, { uuid: modelUuid, name: resource.modelName }, resource.removal, {
    type: 'leftover-cleared',
    entity: resource.owner,
    message: `leftover ${id} is confirmed ${resource.goal === 'release' ? 'released' : 'gone'}`,
  });
}
