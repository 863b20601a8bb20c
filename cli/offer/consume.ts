import { randomUUID } from 'node:crypto';
import { ApiError, WispClient } from '../../shared/contract/api/client.ts';
import { readStatus } from '../../shared/contract/api/paging.ts';
import type { Input, Output } from '../../shared/contract/api/routes/index.ts';
import type { RelationStatus } from '../../shared/contract/api/schemas/status.ts';
import { hashToken, newToken } from '../../shared/contract/api/token.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import type { ModelConnection } from '../connection.ts';
import { print, warn } from '../output/print.ts';
import { type FoundOffer, lookUpOffer } from './lookup.ts';
import type { OfferUrl } from './url.ts';

/**
 * Registers a new token with the offering controller, and gives the consuming one only that token, never the
 * user's.
 */
export async function consumeOffer(
  consumer: ModelConnection,
  source: FoundOffer,
  name: string,
  relation?: { integrate: [string, string]; via: string[] | undefined },
): Promise<Output<'consume'>> {
  const { client, controller, model } = consumer;
  // The model may have been named by its UUID.
  const { name: modelName, uuid: modelUuid } = await client.call('showModel', { model });
  const token = newToken();
  const { id, offer } = await source.client.call('addConsumer', {
    model: source.offer.model,
    offer: source.offer.name,
    tokenHash: hashToken(token),
    consumer: {
      controllerUuid: controller.uuid,
      controller: controller.name,
      model: modelName,
      modelUuid,
      saas: name,
    },
  });
  const remote = addressOf(source);
  try {
    const request = { model, name, controller: remote, offer, consumer: id, token, ...relation };
    const saas = await client.call('consume', request);
    if (saas.existed) await withdraw(remote.url, token);
    print(
      saas.existed
        ? `The model has ${saas.url} as SAAS "${saas.name}" already.`
        : `Added ${saas.url} as SAAS "${saas.name}".`,
    );
    return saas;
  } catch (error) {
    // With no answer, the SAAS may exist and need the token. If it does not, the token lapses.
    if (error instanceof ApiError && !error.transient) await withdraw(remote.url, token);
    throw error;
  }
}

/** A dry run registers nothing with the offering controller, so its consumer and token are made up. */
export function rehearsedConsume(model: string, source: FoundOffer, name: string): Input<'consume'> {
  return {
    model,
    name,
    controller: addressOf(source),
    offer: source.offer,
    consumer: randomUUID(),
    token: newToken(),
  };
}

function addressOf({ controller }: FoundOffer): Input<'consume'>['controller'] {
  return { uuid: controller.uuid, name: controller.name, url: controller.apiUrl };
}

async function withdraw(url: string, token: string): Promise<void> {
  await new WispClient({ url, token })
    .call('leaveOffer', {})
    .catch((error) => warn(`${messageOf(error)}; the unused token lapses within the hour`));
}

/** Consumes the offer, unless the model already does. */
export async function integrateWithOffer(
  consumer: ModelConnection,
  local: string,
  url: OfferUrl,
  via: string[] | undefined,
): Promise<RelationStatus | undefined> {
  const source = await lookUpOffer(url, consumer.controller.name);
  const ends = (saas: string): [string, string] => [local, url.endpoint ? `${saas}:${url.endpoint}` : saas];
  const existing = await saasOf(consumer, source.offer.uuid);
  if (existing)
    return consumer.client.call('integrate', { model: consumer.model, endpoints: ends(existing), via });
  return (await consumeOffer(consumer, source, url.offer, { integrate: ends(url.offer), via })).relation;
}

async function saasOf({ client, model }: ModelConnection, offerUuid: string): Promise<string | undefined> {
  const all = Object.entries((await readStatus(client, model))['application-endpoints'] ?? {});
  return all.find(
    ([, saas]) =>
      saas['offer-uuid'] === offerUuid &&
      saas.life !== 'dying' &&
      saas['application-status'].current !== 'terminated',
  )?.[0];
}
