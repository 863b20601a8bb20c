import { createHash } from 'node:crypto';
import type { ExchangeReply, RelationExchange } from '../../contract/api/schemas/remote.ts';
import { WispError } from '../../contract/errors.ts';
import { LIMITS } from '../../contract/limits.ts';
import type { RelationEnd } from '../../contract/values/endpoints.ts';
import type { Change } from '../../kernel/change.ts';
import { controllerUuid } from '../../kernel/identity.ts';
import { beingRemoved, models, refuseIfDying } from '../../records/entities/model.ts';
import { consumers, offers } from '../../records/entities/offer.ts';
import { type Relation, relations, sidesOf } from '../../records/entities/relation.ts';
import type { ConsumerToken } from '../../records/entities/token.ts';
import { addRelation, loadApplicationSide, refuseOverLimit } from '../relations/integrate.ts';
import { localRevision, newsFor, readSide, takeNews } from '../relations/transfer.ts';
import { hasSecrets } from '../secrets/transfer.ts';
import { mayConsume } from './access.ts';
import { type Consumption, requireConsumption } from './consumers.ts';

/** The offering side of one exchange: takes the consumer's news, and answers with its own. */
export async function exchange(
  change: Change,
  token: ConsumerToken,
  request: RelationExchange,
): Promise<ExchangeReply> {
  const consumption = await requireOpenOffer(change, token);
  const { model, consumer } = consumption;
  if (consumer.ended.includes(request.key)) return { state: 'ended' };
  const id = consumer.relations[request.key];
  const relation = await (id === undefined
    ? admit(change, consumption, request)
    : change.get(relations.key(model.uuid, id)));
  if (!relation || relation.removal) return { state: 'ended' };
  if (relation.suspended !== undefined) return { state: 'suspended' };

  const revision = await localRevision(change, model.uuid, relation);
  const [have, ours] = await Promise.all([
    takeNews(change, model.uuid, relation, request.bags),
    readSide(change, model.uuid, relation, sidesOf(relation).local),
  ]);
  const secrets = await hasSecrets(change, model.uuid, relation.id);
  return { state: 'open', revision, have, secrets, ...newsFor(ours, request.have) };
}

export async function requireOpenOffer(change: Change, token: ConsumerToken): Promise<Consumption> {
  const consumption = await requireConsumption(change, token);
  const { model, offer, consumer } = consumption;
  if (await mayConsume(change, model, offer, consumer)) return consumption;
  throw new WispError('forbidden', `user "${consumer.user}" may no longer consume this offer`);
}

async function admit(
  change: Change,
  { model, offer, consumer }: Consumption,
  request: RelationExchange,
): Promise<Relation> {
  refuseIfDying(model);
  if (offer.removal) throw beingRemoved(model, 'offer', offer.name);
  const endpoint = offer.endpoints.find(({ name }) => name === request.endpoint);
  if (!endpoint) throw new WispError('forbidden', `the offer has no endpoint "${request.endpoint}"`);
  if (Object.keys(consumer.relations).length >= LIMITS.relationsPerSaas) {
    throw new WispError(
      'too-large',
      `a consumer has at most ${LIMITS.relationsPerSaas} relations to an offer`,
    );
  }
  const side = await loadApplicationSide(change, model, offer.application, endpoint.name);
  const provides = endpoint.role === 'provider';
  const { subordinate } = side.charm;
  const local: RelationEnd = {
    application: offer.application,
    endpoint: endpoint.name,
    role: endpoint.role,
    subordinate,
  };
  const remote: RelationEnd = {
    application: remoteName(consumer.id, request.key),
    endpoint: request.consumerEndpoint,
    role: provides ? 'requirer' : 'provider',
    subordinate: false,
    remote: true,
  };
  const [provider, requirer] = provides ? [local, remote] : [remote, local];
  const pairing = { interface: endpoint.interface, scope: 'global', provider, requirer } as const;
  refuseOverLimit(pairing, side);

  const own = await controllerUuid(change.context);
  const poller = consumer.label.controllerUuid === own ? own : undefined;
  const link = { side: 'offering', consumer: consumer.id, key: request.key, poller } as const;
  const relation = await addRelation(change, model, { ...pairing, link }, [side]);
  consumer.relations[request.key] = relation.id;
  change.put(consumers.key(model.uuid, consumer.id), consumer);
  change.guard(models.key(model.uuid));
  change.guard(offers.key(model.uuid, offer.name));
  return relation;
}

/**
 * The remote application's name. As in Juju, it reveals nothing of the consumer. The "c" is there because a valid
 * name needs a letter after each hyphen.
 */
function remoteName(consumer: string, key: number): string {
  return `remote-c${createHash('sha256').update(`${consumer}#${key}`).digest('hex').slice(0, 31)}`;
}
