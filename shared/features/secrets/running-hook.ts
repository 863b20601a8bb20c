import type { Output, Parsed } from '../../contract/api/routes/index.ts';
import type { SecretIndex } from '../../contract/api/schemas/secret-report.ts';
import type { Change } from '../../kernel/change.ts';
import { describeSecret, findSecrets, latestOf, revisionNotFound } from '../../records/entities/secret.ts';
import type { Unit } from '../../records/entities/unit.ts';
import type { ModelState } from '../../records/state/state.ts';
import { holdersOf, isOwnedBy, mayRead, requireReadable } from './access.ts';
import { readHolderRecord, unitHolder } from './holder-records.ts';
import type { Vault } from './vault.ts';

// What a running hook reads of secrets. It asks on first use, since its snapshot has none of this.

export async function readIndex(change: Change, state: ModelState, unit: Unit): Promise<SecretIndex> {
  const model = state.model.uuid;
  const holderRecords = await Promise.all(
    holdersOf(state, unit).map((holder) => readHolderRecord(change, model, holder)),
  );
  const tracked = holderRecords.flatMap((record) => Object.entries(record.tracked));
  const found = await findSecrets(
    change,
    model,
    tracked.map(([, { key }]) => key),
  );
  const readable = new Set(found.filter((secret) => mayRead(state, unit, secret)).map(({ key }) => key));
  return {
    owned: holderRecords.flatMap(({ holder, owned }) =>
      Object.entries(owned).map(([id, { label }]) => ({
        id,
        label,
        owner: holder.kind === 'unit' ? ('unit' as const) : ('application' as const),
      })),
    ),
    tracked: tracked.flatMap(([id, { key, revision, label }]) =>
      readable.has(key) ? [{ id, revision, label }] : [],
    ),
  };
}

/** A unit can read only the latest revision and the one that it tracks, so a new grant reveals no earlier content. */
export async function readForUnit(
  vault: Vault,
  state: ModelState,
  unit: Unit,
  request: Parsed<'readSecret'>,
): Promise<Output<'readSecret'>> {
  const { change, model } = vault;
  const secret = await requireReadable(change, state, unit, request);
  const { tracked } = await readHolderRecord(change, model, unitHolder(unit));
  const latest = latestOf(secret).revision;
  const { revision = latest } = request;
  if (revision !== latest && revision !== tracked[secret.id]?.revision)
    throw revisionNotFound(secret, revision);
  return {
    revision,
    content: await vault.read(secret, revision),
    info: isOwnedBy(state, unit, secret) ? describeSecret(secret) : undefined,
  };
}
