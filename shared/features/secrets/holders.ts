import { earliest } from '../../contract/lists.ts';
import { type Change, transact } from '../../kernel/change.ts';
import type { WorkKey } from '../../kernel/marks.ts';
import { applications } from '../../records/entities/application.ts';
import { relations } from '../../records/entities/relation.ts';
import { findSecret, findSecrets, ownerApplication } from '../../records/entities/secret.ts';
import type { Holder, HolderRecord, Tracking } from '../../records/entities/secret-holder.ts';
import { units } from '../../records/entities/unit.ts';
import type { WorkerContext } from '../context.ts';
import { markSecretDue, saveSecret } from './edit.ts';
import { holderKey, isSameHolder, saveHolderRecord } from './holder-records.ts';
import { isFull, mayTrack, touchSecretStamp } from './review.ts';
import { deadlinesOf } from './schedule.ts';

/**
 * While a holder exists, this acts on its secrets' deadlines. Once it is gone, this removes its secrets, grants and
 * tracking. Both are one kind of work, so that the cleanup also clears the mark of a deadline that may be a year
 * away.
 */
export function tendHolder(context: WorkerContext, { model, id }: WorkKey): Promise<number | undefined> {
  return transact(context, async (change) => {
    const record = await change.get(holderKey(model, id));
    if (!record) return undefined;
    if (await exists(change, model, record.holder)) {
      await dropLostTracking(change, model, record);
      return keepDeadlines(change, model, record);
    }
    const done = await letGo(change, model, record);
    if (done) change.delete(holderKey(model, id));
    else change.put(holderKey(model, id), record);
    return done ? undefined : change.now;
  });
}

async function exists(change: Change, model: string, { kind, name, life }: Holder): Promise<boolean> {
  switch (kind) {
    case 'model':
      return true;
    case 'application':
      return String((await change.get(applications.key(model, name)))?.createdAt) === life;
    case 'unit':
      return (await change.get(units.key(model, name)))?.machine === life;
    case 'relation':
      return (await change.get(relations.key(model, name))) !== undefined;
  }
}

/**
 * Drops tracking of secrets that the unit may no longer read.
 * A hook can commit its first read just after `reviewSecret` ran.
 */
async function dropLostTracking(change: Change, model: string, record: HolderRecord): Promise<void> {
  const dropIfLost = async ([id, { key }]: [string, Tracking]): Promise<void> => {
    const secret = await findSecret(change, model, key);
    if (secret && mayTrack(record.holder.name, secret)) return;
    delete record.tracked[id];
    saveHolderRecord(change, model, record);
  };
  await Promise.all(Object.entries(record.tracked).map(dropIfLost));
}

async function keepDeadlines(
  change: Change,
  model: string,
  { owned }: HolderRecord,
): Promise<number | undefined> {
  const all = await findSecrets(change, model, Object.keys(owned));
  const overdue = all.find((secret) => deadlinesOf(secret).some((time) => time <= change.now));
  const application = overdue && ownerApplication(overdue);
  if (application !== undefined) await touchSecretStamp(change, model, application);
  return earliest(all.flatMap(deadlinesOf).filter((time) => time > change.now));
}

async function letGo(
  change: Change,
  model: string,
  { holder, owned, granted, tracked }: HolderRecord,
): Promise<boolean> {
  for (const [id, { key }] of Object.entries(owned)) {
    if (isFull(change)) return false;
    const secret = await findSecret(change, model, key);
    if (secret) saveSecret(change, model, { ...secret, removed: true });
    delete owned[id];
  }
  for (const id of Object.keys(granted)) {
    if (isFull(change)) return false;
    const secret = await findSecret(change, model, id);
    if (secret) {
      const grants = secret.grants.filter(({ scope }) => !isSameHolder(scope, holder));
      saveSecret(change, model, { ...secret, grants });
    }
    delete granted[id];
  }
  for (const [id, { key }] of Object.entries(tracked)) {
    if (isFull(change)) return false;
    markSecretDue(change, model, key);
    delete tracked[id];
  }
  return true;
}
