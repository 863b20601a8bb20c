import { WispError } from '../../contract/errors.ts';
import { applicationOf } from '../../contract/names.ts';
import type { SecretUri } from '../../contract/values/secret-uri.ts';
import type { Change } from '../../kernel/change.ts';
import {
  findSecret,
  findSecrets,
  type Grant,
  type Secret,
  secretNotFound,
} from '../../records/entities/secret.ts';
import type { Holder } from '../../records/entities/secret-holder.ts';
import type { Unit } from '../../records/entities/unit.ts';
import { relationsOf } from '../../records/state/lookups.ts';
import type { ModelState } from '../../records/state/state.ts';
import {
  applicationHolder,
  isSameHolder,
  readHolderRecord,
  relationHolder,
  unitHolder,
} from './holder-records.ts';

/** The unit and its application. */
export function holdersOf(state: ModelState, unit: Unit): Holder[] {
  const application = state.applications.get(applicationOf(unit.name));
  return [unitHolder(unit), ...(application ? [applicationHolder(application)] : [])];
}

export function isOwnedBy(state: ModelState, unit: Unit, secret: Secret): boolean {
  return holdersOf(state, unit).some((holder) => isSameHolder(holder, secret.owner));
}

export function isGrantTo(unit: string, grant: Grant): boolean {
  return grant.application === applicationOf(unit) && (grant.unit ?? unit) === unit;
}

/**
 * A grant counts only while its scope exists,
 * so access ends with the commit that deletes the scope, before any cleanup.
 */
export function mayRead(state: ModelState, unit: Unit, secret: Secret): boolean {
  const inForce = ({ scope, relation }: Grant): boolean =>
    relation
      ? relationsOf(state, unit).some(
          ({ id, suspended }) => id === relation.id && (suspended === undefined || unit.relations[id]),
        )
      : holdersOf(state, unit).some((holder) => isSameHolder(holder, scope));
  return (
    isOwnedBy(state, unit, secret) ||
    secret.grants.some((grant) => isGrantTo(unit.name, grant) && inForce(grant))
  );
}

/**
 * The secret or copy that a URI means to a unit.
 * The one that the unit already tracks is preferred, and then this model's own.
 */
export async function requireReadable(
  change: Change,
  state: ModelState,
  unit: Unit,
  { id, source }: SecretUri,
): Promise<Secret> {
  const model = state.model.uuid;
  const linked = relationsOf(state, unit).filter(({ link }) => link);
  const [local, own, ...ofRelations] = await Promise.all([
    findSecret(change, model, id),
    readHolderRecord(change, model, unitHolder(unit)),
    ...linked.map((relation) => readHolderRecord(change, model, relationHolder(relation.id))),
  ]);
  const copies = await findSecrets(
    change,
    model,
    ofRelations.flatMap(({ owned }) => owned[id]?.key ?? []),
  );
  const named = [...(local ? [local] : []), ...copies].filter(
    (secret) => source === undefined || (secret.source ?? model) === source,
  );
  const readable = named.filter((secret) => mayRead(state, unit, secret));
  const secret = readable.find(({ key }) => key === own.tracked[id]?.key) ?? readable[0];
  if (secret) return secret;
  throw named.length > 0 ? new WispError('forbidden', 'permission denied') : secretNotFound(id);
}
