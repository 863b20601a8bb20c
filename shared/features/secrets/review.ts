import { own } from '../../contract/lists.ts';
import { applicationOf } from '../../contract/names.ts';
import { type Change, transact } from '../../kernel/change.ts';
import type { WorkKey } from '../../kernel/marks.ts';
import { eraseBatch, readOne } from '../../kernel/store/reading.ts';
import { MAX_WRITES } from '../../kernel/store/store.ts';
import { applications } from '../../records/entities/application.ts';
import { contents, latestOf, ownerApplication, type Secret, secrets } from '../../records/entities/secret.ts';
import { secretStamps, type Tracking } from '../../records/entities/secret-holder.ts';
import { units } from '../../records/entities/unit.ts';
import type { WorkerContext } from '../context.ts';
import { isGrantTo } from './access.ts';
import { dropGrants, removeRevisions } from './edit.ts';
import { holderKey, readHolderRecord, saveHolderRecord, unitHolderRecords } from './holder-records.ts';
import { contentKey } from './vault.ts';

/**
 * Reconciles what depends on one secret:
 * which units track it, which agents are woken, and which revisions are unused.
 */
export async function reviewSecret(
  context: WorkerContext,
  { model, id }: WorkKey,
): Promise<number | undefined> {
  const removed = (await readOne(context.store, secrets.key(model, id)))?.removed;
  if (removed && !(await eraseBatch(context.store, contents.range(model, `${id}#`)))) return context.now();
  const done = await transact(context, async (change) => {
    const secret = await change.get(secrets.key(model, id));
    if (!secret) return true;
    // The secret was removed after the check above. Its content must be erased before its record, so run again.
    if (secret.removed !== removed) return false;
    change.put(secrets.key(model, id), secret);
    if (!secret.removed) await dropGrantsToGoneUnits(change, model, secret);
    const trackers = await keepTrackers(change, model, secret);
    if (!trackers) return false;
    if (secret.removed) return deleteSecret(change, model, secret);
    if (!(await notifyTrackers(change, model, secret, trackers))) return false;
    await flagUnused(change, model, secret, trackers);
    for (const revision of secret.discarded.splice(0, MAX_WRITES / 4))
      change.delete(contentKey(model, secret, revision));
    return secret.discarded.length === 0;
  });
  return done ? undefined : context.now();
}

/** Whether a transaction should take no more writes. The next run does the rest. */
export function isFull(change: Change): boolean {
  return change.size > MAX_WRITES / 2;
}

/**
 * Drops grants to removed units, which would pile up in a long-lived relation.
 * Units in other models cannot be checked here.
 */
async function dropGrantsToGoneUnits(change: Change, model: string, secret: Secret): Promise<void> {
  if (secret.source !== undefined) return;
  const local = secret.grants.flatMap(({ scope, unit, relation }) =>
    unit === undefined || relation?.acrossModels ? [] : [{ scope, unit }],
  );
  await change.prefetch(local.map(({ unit }) => units.key(model, unit)));
  for (const { scope, unit } of local) {
    if (!isFull(change) && !(await change.get(units.key(model, unit))))
      await dropGrants(change, model, secret, scope, unit);
  }
}

export function mayTrack(unit: string, { removed, owner, grants }: Secret): boolean {
  const owns = owner.kind !== 'relation' && [unit, applicationOf(unit)].includes(owner.name);
  return !removed && (owns || grants.some((grant) => isGrantTo(unit, grant)));
}

type Trackers = Map<string, Tracking[]>;

/**
 * Drops the tracking of units that lost access, and gives the rest by application.
 * Undefined if the transaction filled up.
 */
async function keepTrackers(change: Change, model: string, secret: Secret): Promise<Trackers | undefined> {
  const trackers: Trackers = new Map();
  const { grants } = secret;
  for (const application of secret.audience) {
    const kept: Tracking[] = [];
    for (const record of await change.list(unitHolderRecords(model, application))) {
      const tracking = record.tracked[secret.id];
      if (tracking?.key !== secret.key) continue;
      if (mayTrack(record.holder.name, secret)) {
        kept.push(tracking);
      } else {
        if (isFull(change)) return undefined;
        delete record.tracked[secret.id];
        saveHolderRecord(change, model, record);
      }
    }
    trackers.set(application, kept);
  }
  secret.audience = secret.audience.filter(
    (name) => name === ownerApplication(secret) || grants.some(({ application }) => application === name),
  );
  return trackers;
}

async function deleteSecret(change: Change, model: string, secret: Secret): Promise<boolean> {
  await change.prefetch(secret.grants.map(({ scope }) => holderKey(model, scope)));
  for (const { scope } of secret.grants) {
    const record = await readHolderRecord(change, model, scope);
    if (secret.source !== undefined || !record.granted[secret.id]) continue;
    if (isFull(change)) return false;
    delete record.granted[secret.id];
    saveHolderRecord(change, model, record);
  }
  change.delete(secrets.key(model, secret.key));
  return true;
}

/** Touches the stamp of each application with a unit that has not seen the latest revision, once per revision. */
async function notifyTrackers(
  change: Change,
  model: string,
  secret: Secret,
  trackers: Trackers,
): Promise<boolean> {
  const { revision } = latestOf(secret);
  const announced: Secret['announced'] = {};
  for (const [application, all] of trackers) {
    if (!all.some(({ seen }) => seen < revision)) continue;
    if (own(secret.announced, application) !== revision) {
      if (isFull(change)) break;
      await touchSecretStamp(change, model, application);
    }
    announced[application] = revision;
  }
  secret.announced = isFull(change) ? { ...secret.announced, ...announced } : announced;
  return !isFull(change);
}

async function flagUnused(change: Change, model: string, secret: Secret, trackers: Trackers): Promise<void> {
  const needed = new Set(
    [latestOf(secret), ...[...trackers.values()].flat()].map(({ revision }) => revision),
  );
  const abroad = await Promise.all(
    secret.grants
      .filter(({ relation }) => relation?.acrossModels)
      .map(
        async ({ scope }) => (await readHolderRecord(change, model, scope)).granted[secret.id]?.needs ?? 0,
      ),
  );
  const neededAbroad = Math.min(...abroad);
  const before = secret.revisions.filter(({ unused }) => unused);
  for (const each of secret.revisions)
    each.unused = (!needed.has(each.revision) && each.revision < neededAbroad) || undefined;
  const unused = secret.revisions.filter((each) => each.unused);

  const owner = ownerApplication(secret);
  if (owner !== undefined && unused.some((each) => !before.includes(each)))
    await touchSecretStamp(change, model, owner);
  if (secret.source !== undefined && secret.needs !== Math.min(...needed)) {
    secret.needs = Math.min(...needed);
    for (const id of secret.audience) change.markDue({ kind: 'announce', model, id });
  }
  const numbers = unused.map(({ revision }) => revision);
  if (secret.autoPrune) await removeRevisions(change, model, secret, numbers);
}

/**
 * Rewrites an application's secret stamp, which wakes its agents.
 * The guard keeps a deleted application from getting a stamp.
 */
export async function touchSecretStamp(change: Change, model: string, application: string): Promise<void> {
  const key = secretStamps.key(model, application);
  const [stamp, alive] = await Promise.all([
    change.get(key),
    change.get(applications.key(model, application)),
  ]);
  if (!alive) return;
  change.guard(applications.key(model, application));
  change.put(key, { at: Math.max(change.now, (stamp?.at ?? 0) + 1) });
}
