import {
  BAGS_PER_EXCHANGE,
  type BagVersions,
  BYTES_PER_EXCHANGE,
  type SharedBag,
} from '../../contract/api/schemas/remote.ts';
import { WispError } from '../../contract/errors.ts';
import { formatBytes, LIMITS } from '../../contract/limits.ts';
import { jsonBytes } from '../../contract/text/exact-json.ts';
import type { RelationEnd } from '../../contract/values/endpoints.ts';
import type { Change } from '../../kernel/change.ts';
import { type Relation, relations, sidesOf } from '../../records/entities/relation.ts';
import { bagKey, bags, stampKey } from '../../records/entities/relation-data.ts';

// How relation data crosses between models, in bags: one for each unit and application. Each side keeps a copy of the
// other's, and a newer version always wins, so exchanges may be lost, repeated or reordered.

/** A value that changes soon after this side's bags do. Read it before the bags, so that no change is missed. */
export async function localRevision(change: Change, model: string, relation: Relation): Promise<string> {
  return String((await change.get(stampKey(model, relation, sidesOf(relation).local)))?.at);
}

/**
 * Reads the units' bags before the application's. If a leader writes both in between, the application's data then shows
 * early, never late.
 */
export async function readSide(
  change: Change,
  model: string,
  relation: Relation,
  end: RelationEnd,
): Promise<SharedBag[]> {
  const ofUnits = await change.list(bags.range(model, `${relation.id}#${end.application}/`));
  const ofApplication = await change.get(bagKey(model, relation.id, end.application));
  return [
    ...(ofApplication ? [{ ...ofApplication, owner: 'application' }] : []),
    ...ofUnits.map((bag) => ({ ...bag, owner: bag.owner.slice(end.application.length + 1) })),
  ];
}

export function versionsOf(side: SharedBag[]): BagVersions {
  return Object.fromEntries(side.map(({ owner, version }) => [owner, version]));
}

/** The bags that the other side lacks, as far as they fit in one exchange. */
export function newsFor(side: SharedBag[], theyHave: BagVersions): { bags: SharedBag[]; more: boolean } {
  const news = side.filter(({ owner, version }) => version > (theyHave[owner] ?? 0));
  let bytes = 0;
  const fitting = news.slice(0, BAGS_PER_EXCHANGE).filter((bag) => {
    bytes += jsonBytes(bag.data);
    return bytes <= BYTES_PER_EXCHANGE;
  });
  return { bags: fitting, more: fitting.length < news.length };
}

/** Stores what is newer of the other side's bags, and gives the versions that this side then has. */
export async function takeNews(
  change: Change,
  model: string,
  relation: Relation,
  news: SharedBag[],
): Promise<BagVersions> {
  const { remote } = sidesOf(relation);
  const stored = await readSide(change, model, relation, remote);
  const have = versionsOf(stored);
  const sizes = new Map(stored.map(({ owner, data }) => [owner, jsonBytes(data)]));
  for (const { owner, version, member, data } of news) {
    if (version <= (have[owner] ?? 0)) continue;
    have[owner] = version;
    sizes.set(owner, jsonBytes(data));
    const name = owner === 'application' ? remote.application : `${remote.application}/${owner}`;
    change.put(bagKey(model, relation.id, name), {
      owner: name,
      version,
      data,
      member: member && name.includes('/'),
    });
    await restamp(change, model, relation);
  }
  if (Object.keys(have).length > LIMITS.remoteUnits) {
    throw new WispError(
      'too-large',
      `a relation across models has at most ${LIMITS.remoteUnits} units on each side`,
    );
  }
  if ([...sizes.values()].reduce((sum, size) => sum + size, 0) > LIMITS.remoteBytes) {
    const limit = formatBytes(LIMITS.remoteBytes);
    throw new WispError('too-large', `a relation across models holds at most ${limit} of data on each side`);
  }
  return have;
}

/**
 * Rewrites the stamp that this side's polls read, which wakes their agents. The guard keeps a deleted relation from
 * getting data again.
 */
async function restamp(change: Change, model: string, relation: Relation): Promise<void> {
  const key = stampKey(model, relation, sidesOf(relation).remote);
  change.put(key, { at: Math.max(change.now, ((await change.get(key))?.at ?? 0) + 1) });
  change.guard(relations.key(model, relation.id));
}
