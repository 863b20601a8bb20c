import type { CharmEndpoint } from '../../contract/api/schemas/charm.ts';
import { WispError } from '../../contract/errors.ts';
import { LIMITS } from '../../contract/limits.ts';
import { counted } from '../../contract/text/words.ts';
import {
  endName,
  type Pairing,
  pairEndpoints,
  type RelationEnd,
  relationName,
  type Side,
  splitReference,
} from '../../contract/values/endpoints.ts';
import type { Change } from '../../kernel/change.ts';
import type { Key } from '../../kernel/store/collection.ts';
import { applications, readDescription, requireLiveApplication } from '../../records/entities/application.ts';
import { beingRemoved, type Model, refuseIfDying } from '../../records/entities/model.ts';
import { type Relation, relations } from '../../records/entities/relation.ts';
import { type Saas, saases } from '../../records/entities/saas.ts';
import { takeNumbers } from '../../records/entities/sequences.ts';
import { saveRelation } from './ending.ts';

/** An application or a SAAS, whose record lists its relations. */
interface Owner {
  key: Key<{ relations: number[] }>;
  record: { relations: number[] };
}

type LoadedSide = Side & Owner & { existing: Relation[]; saas?: Saas };

export async function integrate(
  change: Change,
  model: Model,
  [one, other]: [string, string],
  via?: string[],
): Promise<Relation> {
  refuseIfDying(model);
  const left = await loadSide(change, model, one);
  const right = await loadSide(change, model, other);
  if (left.saas && right.saas) {
    throw new WispError(
      'invalid-request',
      'both sides are SAAS',
      'One must be an application of this model.',
    );
  }
  const pairing = pairEndpoints(left, right);
  // A SAAS is checked against its own relations, so one to an earlier SAAS of the same name is no duplicate.
  refuseDuplicate(model, pairing, (right.saas ? right : left).existing);
  for (const side of [left, right]) refuseOverLimit(pairing, side);
  const saas = left.saas ?? right.saas;
  if (via && !saas) throw new WispError('invalid-request', '--via is only for a relation to an offer');
  const link =
    saas && ({ side: 'consuming', saas: saas.name, saasId: saas.id, poller: saas.controller, via } as const);
  return addRelation(change, model, { ...pairing, link }, [left, right]);
}

export function addPeerRelation(
  change: Change,
  model: Model,
  application: { name: string; subordinate: boolean; relations: number[] },
  { name, interface: protocol, scope }: CharmEndpoint,
): Promise<Relation> {
  const { subordinate } = application;
  const end: RelationEnd = { application: application.name, endpoint: name, role: 'peer', subordinate };
  const owner = { key: applications.key(model.uuid, application.name), record: application };
  return addRelation(change, model, { interface: protocol, scope, provider: end, requirer: end }, [owner]);
}

export async function addRelation(
  change: Change,
  model: Model,
  pairing: Omit<Relation, 'id'>,
  owners: Owner[],
): Promise<Relation> {
  const relation = { id: await takeNumbers(change, model.uuid, 'relation'), ...pairing };
  saveRelation(change, model.uuid, relation);
  for (const { key, record } of owners) {
    record.relations.push(relation.id);
    change.put(key, record);
  }
  return relation;
}

async function loadSide(change: Change, model: Model, reference: string): Promise<LoadedSide> {
  const { application, endpoint } = splitReference(reference);
  const key = saases.key(model.uuid, application);
  const saas = await change.get(key);
  if (!saas) return loadApplicationSide(change, model, application, endpoint);
  if (saas.removal) throw beingRemoved(model, 'SAAS', application);
  if (saas.endedAt !== undefined) {
    const hint = `Consume an offer under this name again, or run "wisp remove-saas -m ${model.name} ${application}".`;
    throw new WispError(
      'refused',
      `SAAS "${application}" is terminated, because its offer has been removed`,
      hint,
    );
  }
  if (saas.relations.length >= LIMITS.relationsPerSaas) {
    throw new WispError('too-large', `a SAAS has at most ${LIMITS.relationsPerSaas} relations`);
  }
  const endpoints = saas.offer.endpoints.map((offered) => ({ ...offered, scope: 'global' as const }));
  const existing = await readRelations(change, model, saas.relations);
  return {
    application,
    endpoint,
    charm: { endpoints, subordinate: false },
    remote: true,
    key,
    record: saas,
    existing,
    saas,
  };
}

export async function loadApplicationSide(
  change: Change,
  model: Model,
  application: string,
  endpoint: string | undefined,
): Promise<LoadedSide> {
  const record = await requireLiveApplication(change, model, application);
  const [charm, existing] = await Promise.all([
    readDescription(change, model, application),
    readRelations(change, model, record.relations),
  ]);
  return { application, endpoint, charm, key: applications.key(model.uuid, application), record, existing };
}

export async function readRelations(change: Change, model: Model, ids: number[]): Promise<Relation[]> {
  const found = await Promise.all(ids.map((id) => change.get(relations.key(model.uuid, id))));
  return found.filter((relation) => relation !== undefined);
}

function refuseDuplicate(model: Model, pairing: Omit<Relation, 'id'>, existing: Relation[]): void {
  const name = relationName(pairing);
  const twin = existing.find((relation) => relationName(relation) === name);
  if (!twin) return;
  if (!twin.removal) throw new WispError('already-exists', `relation "${name}" already exists`);
  const hint = `Run "wisp why -m ${model.name}" to see what it waits for.`;
  throw new WispError('dying', `relation "${name}" is still being removed`, hint);
}

export function refuseOverLimit(
  { provider, requirer }: Pairing,
  { application, charm, existing }: LoadedSide,
): void {
  const end = provider.application === application ? provider : requirer;
  const limit = charm.endpoints.find(({ name }) => name === end.endpoint)?.limit ?? Infinity;
  const used = existing.filter((relation) =>
    [relation.provider, relation.requirer].map(endName).includes(endName(end)),
  );
  if (used.length < limit) return;
  const cause = `${endName(end)} takes at most ${counted(limit, 'relation')}`;
  throw new WispError(
    'refused',
    cause,
    'Remove one of its relations first, or wait until a dying one has gone.',
  );
}
