import type { HookSnapshot } from '../../contract/api/schemas/hook.ts';
import { formatSecretUri } from '../../contract/values/secret-uri.ts';
import type { Change } from '../../kernel/change.ts';
import type { Hook, SecretHook } from '../../records/entities/hook.ts';
import { findSecret, findSecrets, latestOf, type Secret, secrets } from '../../records/entities/secret.ts';
import type { Tracking } from '../../records/entities/secret-holder.ts';
import type { Unit } from '../../records/entities/unit.ts';
import { unitRemoval } from '../../records/state/lineage.ts';
import { isLeader } from '../../records/state/lookups.ts';
import type { ModelState } from '../../records/state/state.ts';
import { holdersOf, isOwnedBy, mayRead } from './access.ts';
import { markHolderDue, readHolderRecord, saveHolderRecord, unitHolder } from './holder-records.ts';
import { nextRotation, REMINDER_DELAY } from './schedule.ts';

/** As in Juju, only the hooks that ask a charm to remove a revision are told which revision. */
export function secretOfHook({ kind, uri, label, revision }: SecretHook): HookSnapshot['secret'] {
  return {
    uri,
    label,
    revision: kind === 'secret-expired' || kind === 'secret-remove' ? revision : undefined,
  };
}

/** The next secret hook for a unit that has no other hook due. */
export async function dueSecretHook(
  change: Change,
  state: ModelState,
  unit: Unit,
): Promise<SecretHook | undefined> {
  if (unit.phase !== 'started' || unitRemoval(state, unit)) return undefined;
  return (await dueSecretHooks(change, state, unit))[0];
}

/** Whether a secret hook that failed is no longer due: its secret, the unit's access or its leadership has gone. */
export async function isMoot(
  change: Change,
  state: ModelState,
  unit: Unit,
  hook: Hook | undefined,
): Promise<boolean> {
  if (!hook || !('secret' in hook)) return false;
  const due = await dueSecretHooks(change, state, unit);
  return !due.some(({ kind, secret }) => kind === hook.kind && secret === hook.secret);
}

async function dueSecretHooks(change: Change, state: ModelState, unit: Unit): Promise<SecretHook[]> {
  const model = state.model.uuid;
  const holders = holdersOf(state, unit).filter(({ kind }) => kind === 'unit' || isLeader(state, unit.name));
  const holderRecords = await Promise.all(holders.map((holder) => readHolderRecord(change, model, holder)));
  const tracking = new Map(
    holderRecords.flatMap(({ tracked }) => Object.values(tracked)).map((each) => [each.key, each]),
  );
  const [tracked, managed] = await Promise.all([
    findSecrets(change, model, [...tracking.keys()]),
    findSecrets(
      change,
      model,
      holderRecords.flatMap(({ owned }) => Object.keys(owned)),
    ),
  ]);
  return [
    ...tracked.flatMap((secret) => changedHook(state, unit, secret, tracking.get(secret.key))),
    ...managed.flatMap((secret) => ownerHooks(secret, change.now)),
  ];
}

function changedHook(
  state: ModelState,
  unit: Unit,
  secret: Secret,
  tracking: Tracking | undefined,
): SecretHook[] {
  const { revision } = latestOf(secret);
  if (!tracking || revision <= tracking.seen || !mayRead(state, unit, secret)) return [];
  const label = tracking.label ?? (isOwnedBy(state, unit, secret) ? secret.label : undefined);
  return [{ kind: 'secret-changed', secret: secret.key, uri: formatSecretUri(secret), label, revision }];
}

function ownerHooks(secret: Secret, now: number): SecretHook[] {
  const { key, label, revisions, rotatesAt = Infinity } = secret;
  const latest = latestOf(secret);
  const about = (kind: SecretHook['kind'], due: { revision: number }[]): SecretHook[] =>
    due.map(({ revision }) => ({ kind, secret: key, uri: formatSecretUri(secret), label, revision }));
  const expired = revisions.filter(({ remindAt = Infinity }) => remindAt <= now);
  const unused = revisions.filter((each) => each.unused && !each.offered && each !== latest);
  return [
    ...about('secret-rotate', rotatesAt <= now ? [latest] : []),
    ...about('secret-expired', expired),
    ...about('secret-remove', unused),
  ];
}

/** Records that the charm has been told. The hook's own writes are already in the change. */
export async function recordSecretHookDone(
  change: Change,
  model: string,
  unit: Unit,
  hook: SecretHook,
): Promise<void> {
  const secret = await findSecret(change, model, hook.secret);
  if (!secret) return;
  if (hook.kind === 'secret-changed') {
    const record = await readHolderRecord(change, model, unitHolder(unit));
    const tracking = record.tracked[secret.id];
    if (!tracking) return;
    tracking.seen = Math.max(tracking.seen, hook.revision);
    return saveHolderRecord(change, model, record);
  }
  const revision = secret.revisions.find((each) => each.revision === hook.revision);
  const reminder = change.now + REMINDER_DELAY;
  if (hook.kind === 'secret-remove' && revision) revision.offered = true;
  if (hook.kind === 'secret-expired' && revision?.expiresAt !== undefined)
    revision.remindAt = Math.max(revision.expiresAt, reminder);
  if (hook.kind === 'secret-rotate' && (secret.rotatesAt ?? Infinity) <= change.now)
    secret.rotatesAt =
      latestOf(secret).revision > hook.revision ? nextRotation(secret.rotate, change.now) : reminder;
  change.put(secrets.key(model, secret.key), secret);
  if (hook.kind !== 'secret-remove') markHolderDue(change, model, secret.owner);
}
