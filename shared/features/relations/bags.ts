import { isIP } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import { applicationOf } from '../../contract/names.ts';
import { isPeer } from '../../contract/values/endpoints.ts';
import { hostSubnet } from '../../contract/values/subnet.ts';
import { type Change, transact } from '../../kernel/change.ts';
import type { WorkKey } from '../../kernel/marks.ts';
import { eraseBatch } from '../../kernel/store/reading.ts';
import { applications } from '../../records/entities/application.ts';
import { declaredEgress, endsFor, type Relation, relations } from '../../records/entities/relation.ts';
import { type Bag, bagKey, bags, stamps } from '../../records/entities/relation-data.ts';
import { markPollDue } from '../../records/entities/remote-controller.ts';
import { saveUnit, type Unit } from '../../records/entities/unit.ts';
import type { WorkerContext } from '../context.ts';
import { eraseCounterparts } from './counterparts/index.ts';

/** A bag is one unit's or one application's data in a relation. Saving it marks the change as due to be announced. */
export function saveBag(change: Change, model: string, relation: number, bag: Bag): void {
  change.put(bagKey(model, relation, bag.owner), bag);
  change.markDue({
    kind: 'announce',
    model,
    id: bag.owner.includes('/') ? applicationOf(bag.owner) : bag.owner,
  });
}

/**
 * Puts a unit in a relation. It commits only if the relation has not begun to die, since a removal must see every unit
 * in it.
 */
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
  const data = addressData(relation, address);
  change.guard(relations.key(model, relation.id));
  // A unit that left a suspended relation comes back to the data that it had.
  const earlier = await change.get(bagKey(model, relation.id, unit.name));
  const isInPlace = (earlier?.machine ?? unit.machine) === unit.machine;
  const version = (earlier?.version ?? 0) + 1;
  saveBag(change, model, relation.id, {
    owner: unit.name,
    // The machine may have moved while the unit was out of the relation.
    data: { ...data, ...(isInPlace && earlier?.data), ...(unit.seenMoves && data) },
    machine: unit.machine,
    version,
    member: true,
  });
  saveUnit(change, model, unit);
}

/** As in Juju, a new address also replaces one that the charm has set itself. Says whether the data changed. */
export async function publishAddress(
  change: Change,
  model: string,
  unit: Unit,
  relation: Relation,
  address: string,
): Promise<boolean> {
  const bag = await change.get(bagKey(model, relation.id, unit.name));
  const data = { ...bag?.data, ...addressData(relation, address) };
  if (!bag || isDeepStrictEqual(bag.data, data)) return false;
  change.guard(relations.key(model, relation.id));
  saveBag(change, model, relation.id, { ...bag, data, version: bag.version + 1 });
  return true;
}

function addressData(relation: Relation, address: string): Bag['data'] {
  const egress = declaredEgress(relation) ?? (isIP(address) ? [hostSubnet(address)] : undefined);
  return {
    ...(egress && { 'egress-subnets': egress.join(',') }),
    'ingress-address': address,
    'private-address': address,
  };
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

/**
 * Announces that an application's bags have changed. It rewrites the stamp that the polls of related units read, and
 * marks a poll as due for each relation across models.
 */
export async function announceChanges(context: WorkerContext, { model, id }: WorkKey): Promise<undefined> {
  await transact(context, async (change) => {
    const stamp = await change.get(stamps.key(model, id));
    if (stamp) change.put(stamps.key(model, id), { at: Math.max(change.now, stamp.at + 1) });
    const ids = (await change.get(applications.key(model, id)))?.relations ?? [];
    const all = await Promise.all(ids.map((relation) => change.get(relations.key(model, relation))));
    for (const relation of all) markPollDue(change, relation?.link?.poller);
  });
}

/** Deletes the data of a relation that is gone. */
export async function discardBags(
  context: WorkerContext,
  { model, id }: WorkKey,
): Promise<number | undefined> {
  const emptied = await Promise.all([
    eraseBatch(context.store, bags.range(model, `${id}#`)),
    eraseCounterparts(context.store, model, id),
  ]);
  return emptied.includes(false) ? context.now() : undefined;
}
