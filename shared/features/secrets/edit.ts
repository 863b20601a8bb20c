import { isDeepStrictEqual } from 'node:util';
import type { SecretChange } from '../../contract/api/schemas/secret.ts';
import { WispError } from '../../contract/errors.ts';
import { LIMITS } from '../../contract/limits.ts';
import type { Change } from '../../kernel/change.ts';
import {
  type Grant,
  latestOf,
  ownerApplication,
  type Secret,
  secrets,
} from '../../records/entities/secret.ts';
import type { Holder } from '../../records/entities/secret-holder.ts';
import { isSameHolder, markHolderDue, readHolderRecord, saveHolderRecord } from './holder-records.ts';
import { nextRotation } from './schedule.ts';
import type { Vault } from './vault.ts';

// What an owner, whether a charm or a user, may do to a secret. After any number of these edits, call `saveSecret`.

type Update = Pick<SecretChange, 'content' | 'label' | 'description' | 'expiresAt' | 'rotate'>;

export async function updateSecret(vault: Vault, secret: Secret, update: Update): Promise<void> {
  const { change, model } = vault;
  const { content, label = secret.label, description = secret.description, rotate = secret.rotate } = update;
  if (content) await addRevision(vault, secret, content);
  if (update.expiresAt !== undefined) {
    const expiresAt = Date.parse(update.expiresAt);
    Object.assign(latestOf(secret), { expiresAt, remindAt: expiresAt });
    markHolderDue(change, model, secret.owner);
  }
  if (rotate !== secret.rotate) {
    secret.rotatesAt = nextRotation(rotate, change.now);
    markHolderDue(change, model, secret.owner);
  }
  Object.assign(secret, { label, description: description || undefined, rotate });
  if (Object.values(update).some((value) => value !== undefined)) secret.updatedAt = change.now;
  const record = await readHolderRecord(change, model, secret.owner);
  record.owned[secret.id] = { key: secret.key, label };
  saveHolderRecord(change, model, record);
}

async function addRevision(vault: Vault, secret: Secret, content: Record<string, string>): Promise<void> {
  const latest = secret.revisions.at(-1);
  if (latest && isDeepStrictEqual(await vault.read(secret, latest.revision), content)) return;
  if (secret.revisions.length >= LIMITS.revisionsPerSecret) {
    throw new WispError(
      'too-large',
      `secret "${secret.id}" has ${LIMITS.revisionsPerSecret} revisions, the most that it can`,
      'Remove some, or turn on --auto-prune.',
    );
  }
  secret.revisions.push({ revision: ++secret.lastRevision, createdAt: vault.change.now });
  vault.write(secret, secret.lastRevision, content);
}

/** Checked after all of a change's updates, so that two secrets may swap labels. */
export async function refuseSharedLabel(change: Change, model: string, owner: Holder): Promise<void> {
  const labels = Object.values((await readHolderRecord(change, model, owner)).owned).flatMap(
    ({ label }) => label ?? [],
  );
  const twice = labels.find((label, index) => labels.indexOf(label) !== index);
  if (twice === undefined) return;
  const noun = owner.kind === 'model' ? 'name' : 'label';
  throw new WispError('already-exists', `secret with ${noun} ${JSON.stringify(twice)} already exists`);
}

export async function addGrant(change: Change, model: string, secret: Secret, grant: Grant): Promise<void> {
  const covered = secret.grants.some(
    ({ scope, unit }) => isSameHolder(scope, grant.scope) && (unit === undefined || unit === grant.unit),
  );
  if (covered) return;
  if (secret.grants.length >= LIMITS.grantsPerSecret)
    throw new WispError('too-large', `a secret has at most ${LIMITS.grantsPerSecret} grants`);
  secret.grants.push(grant);
  if (!grant.relation?.acrossModels) secret.audience = [...new Set([...secret.audience, grant.application])];
  const record = await readHolderRecord(change, model, grant.scope);
  record.granted[secret.id] ??= {};
  saveHolderRecord(change, model, record);
}

/** Drops the grant to `unit` in this scope or, without a unit, every grant in the scope. */
export async function dropGrants(
  change: Change,
  model: string,
  secret: Secret,
  scope: Holder,
  unit?: string,
): Promise<void> {
  const within = (grant: Grant): boolean => isSameHolder(grant.scope, scope);
  if (!secret.grants.some(within)) return;
  tellOtherModels(change, model, secret);
  secret.grants = secret.grants.filter(
    (grant) => !within(grant) || (unit !== undefined && grant.unit !== unit),
  );
  if (secret.grants.some(within)) return;
  const record = await readHolderRecord(change, model, scope);
  delete record.granted[secret.id];
  saveHolderRecord(change, model, record);
}

/** Removing a secret's last revision removes the secret. */
export async function removeRevisions(
  change: Change,
  model: string,
  secret: Secret,
  numbers: number[],
): Promise<void> {
  const kept = secret.revisions.filter(({ revision }) => !numbers.includes(revision));
  if (kept.length === 0) return removeSecret(change, model, secret);
  for (const { revision } of secret.revisions)
    if (numbers.includes(revision)) secret.discarded.push(revision);
  secret.revisions = kept;
}

/** From this commit on, nobody can read the secret and its label is free. The worker deletes its records later. */
export async function removeSecret(change: Change, model: string, secret: Secret): Promise<void> {
  secret.removed = true;
  const record = await readHolderRecord(change, model, secret.owner);
  delete record.owned[secret.id];
  saveHolderRecord(change, model, record);
}

export function saveSecret(change: Change, model: string, secret: Secret): void {
  // Nobody tracks a new secret yet, so it needs no review.
  if (secret.version++ > 0 || secret.removed) markSecretDue(change, model, secret.key);
  change.put(secrets.key(model, secret.key), secret);
  tellOtherModels(change, model, secret);
}

export function markSecretDue(change: Change, model: string, key: string): void {
  change.markDue({ kind: 'secret', model, id: key });
}

/** Marks the same work as a change to the owner's relation data does, which starts an exchange with the other models. */
function tellOtherModels(change: Change, model: string, secret: Secret): void {
  if (secret.grants.some(({ relation }) => relation?.acrossModels))
    change.markDue({ kind: 'announce', model, id: ownerApplication(secret) });
}
