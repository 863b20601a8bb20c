import type { SecretChange, SecretWrites, TrackingChange } from '../../contract/api/schemas/secret.ts';
import { WispError } from '../../contract/errors.ts';
import { applicationOf } from '../../contract/names.ts';
import { relationName } from '../../contract/values/endpoints.ts';
import type { Change } from '../../kernel/change.ts';
import { leaders } from '../../records/entities/leader.ts';
import type { Model } from '../../records/entities/model.ts';
import { endsFor, relations } from '../../records/entities/relation.ts';
import {
  findSecret,
  latestOf,
  newSecret,
  type Secret,
  secretNotFound,
  secrets,
} from '../../records/entities/secret.ts';
import type { Unit } from '../../records/entities/unit.ts';
import { isLeader, relationsOf } from '../../records/state/lookups.ts';
import type { ModelState } from '../../records/state/state.ts';
import { loadSurroundings } from '../../records/state/surroundings.ts';
import { holdersOf, isOwnedBy, requireReadable } from './access.ts';
import {
  addGrant,
  dropGrants,
  markSecretDue,
  refuseSharedLabel,
  removeRevisions,
  removeSecret,
  saveSecret,
  updateSecret,
} from './edit.ts';
import {
  markHolderDue,
  readHolderRecord,
  relationHolder,
  saveHolderRecord,
  unitHolder,
} from './holder-records.ts';
import { isFull } from './review.ts';
import type { Vault } from './vault.ts';

/** Adds what a hook did to secrets to the commit of its other writes. */
export async function commitSecrets(
  vault: Vault,
  current: Model,
  unit: Unit,
  writes: SecretWrites,
): Promise<void> {
  const { change, model } = vault;
  const [{ state }] = await Promise.all([
    loadSurroundings(change, current, unit),
    change.prefetch([...writes.changes, ...writes.tracking].map(({ id }) => secrets.key(model, id))),
  ]);
  for (const each of writes.changes) await applyChange(vault, state, unit, each);
  for (const holder of holdersOf(state, unit)) await refuseSharedLabel(change, model, holder);
  const moved: (string | undefined)[] = [];
  for (const each of writes.tracking) moved.push(await track(change, state, unit, each));
  // A `reviewSecret` that runs before this commit does not see the unit, and may delete the secret or revision that the
  // unit starts to track, so guard each secret. If the commit has no room for that, the worker checks afterwards.
  for (const key of moved.filter((each) => each !== undefined)) {
    if (isFull(change)) markHolderDue(change, model, unitHolder(unit));
    else change.guard(secrets.key(model, key));
  }
}

async function applyChange(vault: Vault, state: ModelState, unit: Unit, write: SecretChange): Promise<void> {
  const { change, model } = vault;
  const secret = await requireManaged(change, state, unit, write);
  const { content, label, description, expiresAt, rotate } = write;
  await updateSecret(vault, secret, { content, label, description, expiresAt, rotate });
  for (const { action, relationId, unit: grantee } of write.access ?? []) {
    if (action === 'revoke') await dropGrants(change, model, secret, relationHolder(relationId), grantee);
    else await grant(change, state, unit, secret, relationId, grantee);
  }
  if (write.remove) await removeSecret(change, model, secret);
  else if (write.removeRevisions) await removeRevisions(change, model, secret, write.removeRevisions);
  saveSecret(change, model, secret);
}

async function requireManaged(
  change: Change,
  state: ModelState,
  unit: Unit,
  write: SecretChange,
): Promise<Secret> {
  const model = state.model.uuid;
  const secret = write.create
    ? await create(change, state, unit, write)
    : await findSecret(change, model, write.id);
  if (!secret || !isOwnedBy(state, unit, secret)) throw secretNotFound(write.id);
  if (secret.owner.kind === 'application') {
    if (!isLeader(state, unit.name)) throw new WispError('forbidden', `${unit.name} is no longer the leader`);
    change.guard(leaders.key(model, secret.owner.name));
  }
  return secret;
}

async function create(change: Change, state: ModelState, unit: Unit, write: SecretChange): Promise<Secret> {
  const owner = holdersOf(state, unit).find(({ kind }) => kind === write.create);
  if (!owner || !write.content)
    throw new WispError('invalid-request', 'a new secret needs an owner and content');
  if (await change.get(secrets.key(state.model.uuid, write.id)))
    throw new WispError('already-exists', `secret "${write.id}" already exists`);
  return { ...newSecret(write.id, owner, change.now), audience: [applicationOf(unit.name)] };
}

async function grant(
  change: Change,
  state: ModelState,
  unit: Unit,
  secret: Secret,
  id: number,
  grantee: string | undefined,
): Promise<void> {
  const relation = relationsOf(state, unit).find((each) => each.id === id);
  // The relation was forced away while the hook ran.
  if (!relation) return;
  const { application, remote = false } = endsFor(relation, unit.name).remote;
  if (grantee !== undefined && applicationOf(grantee) !== application)
    throw new WispError('invalid-request', `${grantee} is not on the other side of relation ${id}`);
  change.guard(relations.key(state.model.uuid, id));
  await addGrant(change, state.model.uuid, secret, {
    scope: relationHolder(id),
    application,
    unit: grantee,
    relation: { id, name: relationName(relation), acrossModels: remote },
  });
}

/**
 * Gives the secret's key if the unit starts to track another revision. The secret may have changed since the hook
 * read it, which must not fail the hook.
 */
async function track(
  change: Change,
  state: ModelState,
  unit: Unit,
  write: TrackingChange,
): Promise<string | undefined> {
  const model = state.model.uuid;
  const secret = await requireReadable(change, state, unit, write).catch((error: unknown) => {
    if (!(error instanceof WispError) || !['not-found', 'forbidden'].includes(error.code)) throw error;
  });
  if (!secret) return undefined;
  const record = await readHolderRecord(change, model, unitHolder(unit));
  const before = record.tracked[secret.id];
  const latest = latestOf(secret).revision;
  const read = write.revision === 'written' ? latest : write.revision;
  // The hook can only have read a revision that was the latest at some time while it ran.
  const recent = secret.revisions.filter(
    (_, index, all) => (all[index + 1]?.createdAt ?? Infinity) >= (unit.run?.startedAt ?? change.now),
  );
  const allowed = recent.some(({ revision }) => revision === read) ? read : undefined;
  const revision = read === undefined ? (before?.revision ?? latest) : (allowed ?? latest);
  const seen = Math.max(before?.seen ?? 0, read ?? 0);
  record.tracked[secret.id] = { key: secret.key, revision, seen, label: write.label ?? before?.label };
  saveHolderRecord(change, model, record);
  if (revision !== (before?.revision ?? latest)) markSecretDue(change, model, secret.key);
  return before?.key === secret.key && before.revision === revision ? undefined : secret.key;
}
