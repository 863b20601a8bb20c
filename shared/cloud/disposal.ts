// Deleting and releasing what is in a cloud.

import { recordEvent } from '../audit/events.ts';
import { chunks } from '../collections.ts';
import { type Change, transact } from '../controller/change.ts';
import type { WorkerContext } from '../controller/context.ts';
import { messageOf } from '../errors.ts';
import { decode } from '../store/collection.ts';
import { EarlierReading } from '../store/earlier-reading.ts';
import { readOne } from '../store/reading.ts';
import { SECOND } from '../text/duration.ts';
import { listed } from '../text/words.ts';
import type { Subject } from '../work/handlers.ts';
import { recordAttempt, type Setback } from './attempt.ts';
import { hasDisks, LISTING_LAG, type ResourceDetails } from './cloud.ts';
import { confirmAccount, openCloud } from './open.ts';
import { wasNeverAskedFor } from './planning.ts';
import { keptWithin, leftoverIndex, type Resource, resources, saveResource } from './resource.ts';

/** Recording an outcome takes up to three of a transaction's items. */
const GROUP_SIZE = 30;
/** How long a group's outcomes wait to be recorded together. */
const GROUP_PATIENCE = SECOND;

interface Outcome {
  resource: Resource;
  /** None once it is confirmed gone. */
  setback: Setback | undefined;
}

export async function dispose(context: WorkerContext, resource: Resource): Promise<number | undefined> {
  const setback = await tryDisposal(context, resource);
  return transact(context, (change) =>
    setback ? recordAttempt(change, resource, setback) : recordGone(change, resource),
  );
}

/** The resources that one change hands to the cloud. Work for each would be most of what a large removal costs. */
export class Disposals {
  readonly #together: string[] = [];
  readonly #change: Change;
  readonly #model: string;

  constructor(change: Change, model: string) {
    this.#change = change;
    this.#model = model;
  }

  /**
   * Give it as it was before the change. It shares its first try, unless its own work may be running or due.
   * A group takes no lease, so a release never joins one: EC2 denies the later of two, as the tags have gone.
   */
  add(resource: Resource, goal: 'delete' | 'release'): void {
    const { id, kind, details, unsettledUntil, retryAt } = resource;
    const rests = details && !unsettledUntil && !retryAt && !(kind === 'volume' && hasDisks(resource));
    if (rests && goal === 'delete') this.#together.push(id);
    else this.#change.wake({ kind: 'resource', model: this.#model, id });
  }

  /** Call it last. It adds an item to the change for each group. */
  wake(): void {
    for (const ids of chunks(this.#together, GROUP_SIZE))
      this.#change.wake({
        kind: ids.length > 1 ? 'disposal' : 'resource',
        model: this.#model,
        id: ids.join(','),
      });
  }
}

/** A slow or failing resource holds up no other: it is recorded alone, and tried again by work of its own. */
export async function disposeGroup(context: WorkerContext, { model, id }: Subject): Promise<undefined> {
  const items = await context.store.get(id.split(',').map((each) => resources.key(model, each)));
  const reading = new EarlierReading(items);
  const tries = items
    .map((item) => decode<Resource>(item))
    .filter(({ goal, attempts }) => goal !== 'create' && attempts === 0)
    .map(async (resource): Promise<Outcome> => ({ resource, setback: await tryDisposal(context, resource) }));
  const quick = await within(GROUP_PATIENCE, tries);
  const slow = tries.filter((_, index) => !quick[index]);
  await Promise.all([
    recordOutcomes(
      context,
      reading,
      quick.flatMap((outcome) => outcome ?? []),
    ),
    ...slow.map(async (outcome) => recordOutcomes(context, reading, [await outcome])),
  ]);
}

/** Gives undefined in the place of each that took longer. */
function within<Value>(milliseconds: number, promises: Promise<Value>[]): Promise<(Value | undefined)[]> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), milliseconds);
  });
  return Promise.all(promises.map((each) => Promise.race([each, late]))).finally(() => clearTimeout(timer));
}

function recordOutcomes(context: WorkerContext, reading: EarlierReading, outcomes: Outcome[]): Promise<void> {
  return transact(context, async (change) => {
    const keys = outcomes.map(({ resource }) => resources.key(resource.modelUuid, resource.id));
    reading.lend(change, keys);
    await change.prefetch(keys);
    for (const { resource, setback } of outcomes) {
      const dueAt = await (setback ? recordAttempt(change, resource, setback) : recordGone(change, resource));
      if (dueAt !== undefined) change.wake({ kind: 'resource', model: resource.modelUuid, id: resource.id });
    }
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
  if (resource.leftoverSince === undefined) return void change.wake({ kind: 'removal', model: modelUuid });
  change.delete(leftoverIndex.key(id));
  recordEvent(change, { uuid: modelUuid, name: resource.modelName }, resource.removal, {
    type: 'leftover-cleared',
    entity: resource.owner,
    message: `leftover ${id} is confirmed ${resource.goal === 'release' ? 'released' : 'gone'}`,
  });
}
