import type { Output, Parsed } from '../../contract/api/routes/index.ts';
import { HOUR, MINUTE } from '../../contract/text/duration.ts';
import { type Change, transact } from '../../kernel/change.ts';
import type { Context } from '../../kernel/context.ts';
import { controllerUuid } from '../../kernel/identity.ts';
import { readOne, readRange } from '../../kernel/store/reading.ts';
import { requireLiveApplication } from '../../records/entities/application.ts';
import { beingRemoved, type Model, models, refuseIfDying } from '../../records/entities/model.ts';
import {
  type Consumer,
  consumerPresences,
  consumers,
  type Offer,
  offers,
  summarizeOffer,
} from '../../records/entities/offer.ts';
import { markPollDue } from '../../records/entities/remote-controller.ts';
import { impliedRemoval, type Removal } from '../../records/entities/removal.ts';
import { addToken, type ConsumerToken, tokenRefused, tokens } from '../../records/entities/token.ts';
import type { User } from '../../records/entities/user.ts';
import { doomRelation } from '../relations/ending.ts';
import { requireOffer } from './access.ts';

const ENDED_KEPT = 200;

export async function addConsumer(
  change: Change,
  user: User,
  request: Parsed<'addConsumer'>,
): Promise<Output<'addConsumer'>> {
  const { model, offer } = await requireOffer(change, user, request, 'consume');
  const { tokenHash, consumer: label } = request;
  refuseIfDying(model);
  if (offer.removal) throw beingRemoved(model, 'offer', offer.name);
  await requireLiveApplication(change, model, offer.application);
  const id = change.context.newId();
  const consumer = { id, offer: offer.name, user: user.name, label, tokenHash, createdAt: change.now };
  change.put(consumers.key(model.uuid, id), { ...consumer, relations: {}, ended: [] });
  change.put(consumerPresences.key(model.uuid, id), { staleAt: change.now + MINUTE });
  await addToken(change, tokenHash, { kind: 'consumer', model: model.uuid, consumer: id });
  return { id, offer: summarizeOffer(model, offer) };
}

export interface Consumption {
  model: Model;
  offer: Offer;
  consumer: Consumer;
}

export async function findConsumption(
  change: Change,
  named: { model: string; consumer: string },
): Promise<Consumption | undefined> {
  const [model, consumer] = await Promise.all([
    change.get(models.key(named.model)),
    change.get(consumers.key(named.model, named.consumer)),
  ]);
  const offer = consumer && (await change.get(offers.key(named.model, consumer.offer)));
  return model && offer && { model, offer, consumer };
}

/** A consumer's token gives access only to its own consumer record and offer. */
export async function requireConsumption(change: Change, token: ConsumerToken): Promise<Consumption> {
  const consumption = await findConsumption(change, token);
  if (!consumption) throw tokenRefused();
  return consumption;
}

export async function endRelation(change: Change, token: ConsumerToken, key: number): Promise<void> {
  const { model, consumer } = await requireConsumption(change, token);
  const id = consumer.relations[key];
  // If a delayed request creates the relation after all, the consumer's next check shows it, and ends it again.
  if (id === undefined) return;
  await doomRelation(change, model.uuid, id, askedBy(consumer, change.now));
  change.markDue({ kind: 'removal', model: model.uuid });
}

export async function leaveOffer(change: Change, token: ConsumerToken): Promise<void> {
  const { model, consumer } = await requireConsumption(change, token);
  await dropConsumer(change, model.uuid, consumer, askedBy(consumer, change.now));
  change.markDue({ kind: 'removal', model: model.uuid });
}

/** Needs no reply from the consumer, which finds the offer terminated at its next poll. Units here keep their hooks. */
export async function dropConsumer(
  change: Change,
  model: string,
  consumer: Consumer,
  cause: Removal,
): Promise<void> {
  await Promise.all(Object.values(consumer.relations).map((id) => doomRelation(change, model, id, cause)));
  change.delete(consumers.key(model, consumer.id));
  change.delete(consumerPresences.key(model, consumer.id));
  change.delete(tokens.key(consumer.tokenHash));
  await markPollIfOwn(change, consumer);
}

export function forgetRelation(change: Change, model: string, consumer: Consumer, key: number): void {
  delete consumer.relations[key];
  consumer.ended = [...new Set([...consumer.ended, key])].slice(-ENDED_KEPT);
  change.put(consumers.key(model, consumer.id), consumer);
}

/** Drops consumers that were registered and never polled, as when a client died between its calls to the two sides. */
export async function dropUnusedConsumers(context: Context, model: string): Promise<void> {
  const old = (await readRange(context.store, consumers.range(model))).filter(
    ({ createdAt }) => createdAt < context.now() - HOUR,
  );
  for (const { id } of old) {
    if ((await readOne(context.store, consumerPresences.key(model, id)))?.heardAt !== undefined) continue;
    await transact(context, async (change) => {
      const [consumer, presence] = await Promise.all([
        change.get(consumers.key(model, id)),
        change.get(consumerPresences.key(model, id)),
      ]);
      if (!consumer || presence?.heardAt !== undefined || Object.keys(consumer.relations).length > 0) return;
      await dropConsumer(change, model, consumer, askedBy(consumer, change.now));
    });
  }
}

/** A consumer on this same controller need not wait for its next poll. */
async function markPollIfOwn(change: Change, { label }: Consumer): Promise<void> {
  if (label.controllerUuid === (await controllerUuid(change.context)))
    markPollDue(change, label.controllerUuid);
}

function askedBy({ offer, user }: Consumer, since: number): Removal {
  return impliedRemoval({ kind: 'offer', id: offer }, since, user);
}
