import { isIP } from 'node:net';
import type { RelationData } from '../api/schemas/hook.ts';
import { applications } from '../application/application.ts';
import { type Change, transact } from '../controller/change.ts';
import type { WorkerContext } from '../controller/context.ts';
import { hostSubnet } from '../machine/address.ts';
import type { ModelState } from '../model/state.ts';
import { applicationOf } from '../names.ts';
import { wakePoller } from '../remote/controllers.ts';
import { type Key, ModelCollection } from '../store/collection.ts';
import { eraseBatch } from '../store/reading.ts';
import { saveUnit, type Unit } from '../unit/unit.ts';
import type { Subject } from '../work/handlers.ts';
import { endsFor, isPeer } from './ends.ts';
import { declaredEgress, type Relation, type RelationEnd, relations } from './relation.ts';
import { seenPages } from './seen-pages.ts';

/** One unit's or one application's data in a relation. It stays readable for as long as the relation exists. */
export interface Bag {
  owner: string;
  data: RelationData;
  /** Grows only when the data or the membership changes. */
  version: number;
  /** Whether a unit's counterparts should see it as present. Never true of an application. */
  member: boolean;
  /** Tells its unit from a later one of the same name. */
  machine?: string;
}

export const bags = new ModelCollection<Bag>('data', 'bag');

/**
 * Rewritten shortly after any bag of an application changes, so that a poll reads one item however many
 * units there are. It is written by work of its own, because hooks that shared it would conflict.
 */
export const stamps = new ModelCollection<{ at: number }>('data', 'stamp');

export function bagKey(model: string, relation: number, owner: string): Key<Bag> {
  return bags.key(model, `${relation}#${owner}`);
}

/** A remote end has no application here, so each of its relations has a stamp of its own. */
export function stampKey(model: string, relation: Relation, end: RelationEnd): Key<{ at: number }> {
  return stamps.key(model, end.remote ? `#${relation.id}` : end.application);
}

export function saveBag(change: Change, model: string, relation: number, bag: Bag): void {
  change.put(bagKey(model, relation, bag.owner), bag);
  change.wake({
    kind: 'announce',
    model,
    id: bag.owner.includes('/') ? applicationOf(bag.owner) : bag.owner,
  });
}

/** Commits only if the relation has not begun to die, since its removal counts on seeing everyone in it. */
export async function enterRelation(
  change: Change,
  model: string,
  unit: Unit,
  relation: Relation,
  address: string,
): Promise<void> {
  const { own } = endsFor(relation, unit.name);
  const declared = isPeer(relation) ? 'peer' : 'regular';
  unit.relations[relation.id] = {
    endpoint: own.endpoint,
    kind: own.implicit ? 'implicit' : declared,
    seen: {},
    seenApplication: 0,
  };
  const egress = declaredEgress(relation) ?? (isIP(address) ? [hostSubnet(address)] : undefined);
  const data = {
    ...(egress && { 'egress-subnets': egress.join(',') }),
    'ingress-address': address,
    'private-address': address,
  };
  change.guard(relations.key(model, relation.id));
  // A unit that left a suspended relation comes back to the data that it had.
  const earlier = await change.get(bagKey(model, relation.id, unit.name));
  const version = (earlier?.version ?? 0) + 1;
  saveBag(change, model, relation.id, {
    owner: unit.name,
    data: { ...data, ...((earlier?.machine ?? unit.machine) === unit.machine && earlier?.data) },
    machine: unit.machine,
    version,
    member: true,
  });
  saveUnit(change, model, unit);
}

/** Tells the other side that the unit is leaving, without waiting for the unit's own hooks. */
export async function withdraw(change: Change, model: string, unit: Unit, relation: number): Promise<void> {
  const progress = unit.relations[relation];
  if (!progress || progress.withdrawn) return;
  progress.withdrawn = true;
  saveUnit(change, model, unit);
  const bag = await change.get(bagKey(model, relation, unit.name));
  if (bag) saveBag(change, model, relation, { ...bag, member: false, version: bag.version + 1 });
}

/** A principal unit and its subordinates, who alone see each other in a container-scoped relation. */
export function containerOf(state: ModelState, unit: Unit): string[] {
  const principal = state.units.get(unit.principal ?? unit.name);
  return principal ? [principal.name, ...principal.subordinates] : [];
}

export async function announceChanges(context: WorkerContext, { model, id }: Subject): Promise<undefined> {
  await transact(context, async (change) => {
    const stamp = await change.get(stamps.key(model, id));
    if (stamp) change.put(stamps.key(model, id), { at: Math.max(change.now, stamp.at + 1) });
    const ids = (await change.get(applications.key(model, id)))?.relations ?? [];
    const all = await Promise.all(ids.map((relation) => change.get(relations.key(model, relation))));
    for (const relation of all) wakePoller(change, relation?.link?.poller);
  });
}

/** Deletes the data of a relation that is gone. */
export async function discardBags(
  context: WorkerContext,
  { model, id }: Subject,
): Promise<number | undefined> {
  const ranges = [bags, seenPages].map((collection) => collection.range(model, `${id}#`));
  const emptied = await Promise.all(ranges.map((range) => eraseBatch(context.store, range)));
  return emptied.includes(false) ? context.now() : undefined;
}
