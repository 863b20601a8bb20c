import { BYTES_PER_EXCHANGE } from '../../contract/api/schemas/remote.ts';
import { SECRETS_PER_EXCHANGE, type SecretNews } from '../../contract/api/schemas/secret-news.ts';
import { numberOf } from '../../contract/names.ts';
import { jsonBytes } from '../../contract/text/exact-json.ts';
import type { Change } from '../../kernel/change.ts';
import { type Relation, relations, sidesOf } from '../../records/entities/relation.ts';
import {
  findSecret,
  findSecrets,
  type Grant,
  latestOf,
  newSecret,
  type Secret,
  secrets,
} from '../../records/entities/secret.ts';
import type { HolderRecord } from '../../records/entities/secret-holder.ts';
import { markSecretDue, removeRevisions, removeSecret } from './edit.ts';
import { holderKey, readHolderRecord, relationHolder, saveHolderRecord } from './holder-records.ts';
import { contentKey, type Vault } from './vault.ts';

// How secrets cross between models. Each side keeps a copy of what it is granted, sealed with its own key.
// Versions and needs only grow, so exchanges may be lost, repeated or reordered.

type Copies = SecretNews['copies'];
type Shared = SecretNews['shared'][number];

/** How many `needs` updates fit in one transaction, beside its copies of secrets. */
const NEEDS_AT_ONCE = 15;

/**
 * Whether either side has granted a secret on this relation.
 * Call it after reading the bags, which may name those secrets.
 */
export async function hasSecrets(change: Change, model: string, relation: number): Promise<boolean> {
  const { owned, granted } = await readHolderRecord(change, model, relationHolder(relation));
  return Object.keys({ ...owned, ...granted }).length > 0;
}

/**
 * What to send the other side, up to one exchange's limit.
 * Without `theyHave`, it only lists the copies that this side has.
 */
export async function secretNewsFor(
  vault: Vault,
  relation: Relation,
  theyHave: Copies | undefined,
): Promise<SecretNews> {
  const { change, model } = vault;
  const record = await readHolderRecord(change, model, relationHolder(relation.id));
  const [copies, granted] = await Promise.all([
    findSecrets(
      change,
      model,
      Object.values(record.owned).map(({ key }) => key),
    ),
    findSecrets(change, model, theyHave ? Object.keys(record.granted) : []),
  ]);
  const versions = new Map(theyHave?.map(({ id, version }) => [id, version]));
  const open = granted.filter((secret) => grantsOn(secret, relation).length > 0);
  const lacking = open.filter(({ id, version }) => version > (versions.get(id) ?? 0));
  const shared = await Promise.all(
    lacking.slice(0, SECRETS_PER_EXCHANGE).map((each) => share(vault, relation, each)),
  );
  let bytes = 0;
  return {
    copies: copies.map(({ id, version, needs = 1 }) => ({ id, version, needs })),
    shared: shared.filter((each) => {
      bytes += jsonBytes(each);
      return bytes <= BYTES_PER_EXCHANGE;
    }),
    withdrawn: [...versions]
      .filter(([id]) => !open.some((secret) => secret.id === id))
      .slice(0, SECRETS_PER_EXCHANGE)
      .map(([id, version]) => ({ id, version })),
  };
}

function grantsOn({ grants }: Secret, { id }: Relation): Grant[] {
  return grants.filter(({ relation }) => relation?.id === id);
}

async function share(vault: Vault, relation: Relation, secret: Secret): Promise<Shared> {
  const grants = grantsOn(secret, relation);
  const units = grants.flatMap(({ unit }) => (unit === undefined ? [] : numberOf(unit)));
  return {
    id: secret.id,
    source: vault.model,
    version: secret.version,
    revisions: secret.revisions.map(({ revision }) => revision),
    content: await vault.read(secret, latestOf(secret).revision),
    units: units.length === grants.length ? units : undefined,
  };
}

/** Applies the other side's news. Gives true if some did not fit in this transaction. */
export async function takeSecretNews(vault: Vault, relation: Relation, news: SecretNews): Promise<boolean> {
  const { change, model } = vault;
  const holder = relationHolder(relation.id);
  const record = await readHolderRecord(change, model, holder);
  if (news.shared.length === 0 && !(await change.get(holderKey(model, holder)))) return false;
  saveHolderRecord(change, model, record);
  // The guard keeps a deleted relation from getting copies again.
  change.guard(relations.key(model, relation.id));
  for (const { id, version } of news.withdrawn) {
    const copy = await findSecret(change, model, record.owned[id]?.key);
    if (!copy || copy.version > version) continue;
    await removeSecret(change, model, copy);
    saveCopy(change, model, copy);
  }
  for (const shared of news.shared) await takeCopy(vault, relation, record, shared);
  saveHolderRecord(change, model, record);

  const moved = news.copies.filter(
    ({ id, needs }) => record.granted[id] && needs > (record.granted[id].needs ?? 0),
  );
  for (const { id, needs } of moved.slice(0, NEEDS_AT_ONCE)) {
    record.granted[id] = { needs };
    markSecretDue(change, model, id);
  }
  return moved.length > NEEDS_AT_ONCE;
}

async function takeCopy(
  vault: Vault,
  relation: Relation,
  record: HolderRecord,
  shared: Shared,
): Promise<void> {
  const { change, model } = vault;
  const { id, source, version, units } = shared;
  const latest = Math.max(...shared.revisions);
  const copy = (await findSecret(change, model, record.owned[id]?.key)) ?? {
    ...newSecret(change.context.newId(), record.holder, change.now),
    id,
    source,
    autoPrune: true,
    needs: latest,
  };
  if (version <= copy.version) return;
  if (!copy.revisions.some(({ revision }) => revision === latest)) {
    // Read first: the content may still be stored, if the owner went back to a revision that was pruned here.
    await change.get(contentKey(model, copy, latest));
    vault.write(copy, latest, shared.content);
    copy.revisions.push({ revision: latest, createdAt: change.now });
  }
  copy.revisions.sort((left, right) => left.revision - right.revision);
  copy.discarded = copy.discarded.filter((revision) => revision !== latest);
  const gone = copy.revisions
    .map(({ revision }) => revision)
    .filter((each) => !shared.revisions.includes(each));
  await removeRevisions(change, model, copy, gone);

  const { application } = sidesOf(relation).local;
  const grant = {
    scope: record.holder,
    application,
    relation: { id: relation.id, name: '', acrossModels: false },
  };
  const grants = units?.map((number) => ({ ...grant, unit: `${application}/${number}` })) ?? [grant];
  record.owned[id] = { key: copy.key };
  saveCopy(change, model, { ...copy, version, grants, audience: [application], updatedAt: change.now });
}

function saveCopy(change: Change, model: string, copy: Secret): void {
  change.put(secrets.key(model, copy.key), copy);
  markSecretDue(change, model, copy.key);
}
