// Each hook rewrites its unit's record. If that held a version for each of thousands of counterparts, a large relation
// would cost the square of its size. So the record keeps the most recent, and the rest are filed in pages.

import { groupBy } from '../../../contract/lists.ts';
import { applicationOf, numberOf } from '../../../contract/names.ts';
import type { Change } from '../../../kernel/change.ts';
import type { Key } from '../../../kernel/store/collection.ts';
import { eraseBatch } from '../../../kernel/store/reading.ts';
import type { Store } from '../../../kernel/store/store.ts';
import { seenPages, type Versions } from '../../../records/entities/relation-data.ts';
import { JUST_JOINED, type RelationProgress, type Unit } from '../../../records/entities/unit.ts';
import { spansUnit, withUnits } from './spans.ts';

const PAGE_LENGTH = 100;
const KEPT_IN_RECORD = 200;
/** Leaves room in the transaction for the rest of a hook's start. Further pages are filed as the next hook starts. */
const PAGES_AT_ONCE = 8;

/** One unit's place in one relation. */
interface Membership {
  model: string;
  unit: string;
  relation: number;
  progress: RelationProgress;
}

function pageOf(counterpart: string): number {
  return Math.floor(numberOf(counterpart) / PAGE_LENGTH);
}

function pageKey({ model, unit, relation }: Membership, page: number): Key<Versions> {
  return seenPages.key(model, `${relation}#${unit}#${page}`);
}

/** The version of each named unit's data that the charm last saw. Units that it has not been told of are left out. */
export async function readSeen(change: Change, membership: Membership, names: string[]): Promise<Versions> {
  const { seen, filed } = membership.progress;
  const inPages = names.filter((name) => seen[name] === undefined && spansUnit(filed?.spans ?? [], name));
  const pages = await Promise.all(
    [...new Set(inPages.map(pageOf))].map((page) => change.get(pageKey(membership, page))),
  );
  const versions: Versions = Object.assign({}, ...pages);
  const found: Versions = {};
  for (const name of inPages) found[name] = versions[name] ?? JUST_JOINED;
  for (const name of names) if (seen[name] !== undefined) found[name] = seen[name];
  return found;
}

/** Keeps a unit's record small, by moving versions to pages once it has too many. The caller saves the unit. */
export async function compactCounterparts(change: Change, model: string, unit: Unit): Promise<void> {
  const crowded = Object.entries(unit.relations).find(
    ([, { seen }]) => Object.keys(seen).length > KEPT_IN_RECORD,
  );
  if (!crowded) return;
  const [id, progress] = crowded;
  const membership = { model, unit: unit.name, relation: Number(id), progress };
  // A unit that has just joined stays in the record, where the `changed` hook that it is owed is looked for.
  const settled = Object.entries(progress.seen).filter(([, version]) => version !== JUST_JOINED);
  const filePage = async ([page, entries]: [number, [string, number][]]): Promise<void> => {
    const key = pageKey(membership, page);
    change.put(key, { ...(await change.get(key)), ...Object.fromEntries(entries) });
    const names = entries.map(([name]) => name);
    for (const name of names) delete progress.seen[name];
    progress.filed = {
      application: applicationOf(names[0] ?? ''),
      spans: withUnits(progress.filed?.spans ?? [], names),
    };
  };
  await Promise.all([...groupBy(settled, ([name]) => pageOf(name))].slice(0, PAGES_AT_ONCE).map(filePage));
}

/** Deletes a batch of what units stored about their counterparts in a relation that is gone. True once none is left. */
export function eraseCounterparts(store: Store, model: string, relation: string): Promise<boolean> {
  return eraseBatch(store, seenPages.range(model, `${relation}#`));
}
