import type {
  OfferConsumer,
  OfferInfo,
  RemoteControllerInfo,
} from '../../shared/contract/api/schemas/offer.ts';
import { kebabKeys } from '../output/format.ts';
import { indent, type Row, sections, table } from '../output/table.ts';
import { formatTime, relativeTime } from '../output/words.ts';

/** `store` is Juju's word for the controller that holds an offer. */
export function offerData(offer: OfferInfo, store: string): object {
  return {
    'offer-url': offer.url,
    'offer-uuid': offer.uuid,
    store,
    application: offer.application,
    charm: offer.charm,
    life: offer.life,
    access: offer.access,
    endpoints: Object.fromEntries(offer.endpoints.map(({ name, ...endpoint }) => [name, endpoint])),
    users: Object.fromEntries(Object.entries(offer.users).map(([user, access]) => [user, { access }])),
    consumers: offer.consumers?.map((consumer) =>
      kebabKeys({ ...consumer, relations: consumer.relations.map(kebabKeys) }),
    ),
  };
}

function withDying({ life }: OfferInfo, name: string): string {
  return life === 'dying' ? `${name} (dying)` : name;
}

function endpointsOf({ endpoints }: OfferInfo): string {
  return endpoints.map((endpoint) => `${endpoint.interface}:${endpoint.name}`).join(', ');
}

function consumerRows(consumer: OfferConsumer, now: number): Row[] {
  const { controller, model, saas, user, stale, lastHeard, relations } = consumer;
  const heard = lastHeard ? relativeTime(lastHeard, now) : 'never';
  const who = [`${controller}:${model}.${saas}`, user, stale ? `${heard} (stale)` : heard];
  if (relations.length === 0) return [who];
  return relations.map(({ id, endpoint, status, message }) => [...who, id, endpoint, status, message]);
}

function consumerTable(offers: OfferInfo[], now: number): string[] {
  const rows = offers.flatMap(({ name, consumers = [] }) =>
    consumers.flatMap((consumer) => consumerRows(consumer, now)).map((row) => [name, ...row]),
  );
  const headings = [
    'Offer',
    'Consumer',
    'User',
    'Last heard',
    'Relation id',
    'Endpoint',
    'Status',
    'Message',
  ];
  return rows.length > 0 ? table(headings, rows) : [];
}

export function modelOfferLines(offers: OfferInfo[], now: number): string[] {
  const rows = offers.map((offer) => [
    withDying(offer, offer.name),
    offer.application,
    offer.url,
    endpointsOf(offer),
  ]);
  return sections(table(['Offer', 'Application', 'URL', 'Interfaces'], rows), consumerTable(offers, now));
}

export function foundOfferLines(offers: OfferInfo[], store: string): string[] {
  const rows = offers.map((offer) => [store, withDying(offer, offer.url), offer.access, endpointsOf(offer)]);
  return table(['Store', 'URL', 'Access', 'Interfaces'], rows);
}

export function oneOfferLines(offer: OfferInfo, store: string, now: number): string[] {
  const endpoints = offer.endpoints.map((endpoint) => [endpoint.name, endpoint.interface, endpoint.role]);
  const users = Object.entries(offer.users);
  return sections(
    table(
      ['Store', 'URL', 'Access', 'Charm'],
      [[store, withDying(offer, offer.url), offer.access, offer.charm]],
    ),
    table(['Endpoint', 'Interface', 'Role'], endpoints),
    users.length > 0 ? table(['User', 'Access'], users) : [],
    consumerTable([offer], now),
  );
}

export function remoteControllerData(remote: RemoteControllerInfo): object {
  return kebabKeys({ ...remote, consumers: remote.consumers.map(kebabKeys) });
}

export function remoteControllerLines(remotes: RemoteControllerInfo[], now: number): string[] {
  const rows = remotes.map(({ name, uuid, url, consumers, lastPoll, lastError, nextPoll }) => [
    name,
    uuid,
    url,
    consumers.map(({ model, saas }) => `${model}.${saas}`).join(','),
    lastPoll ? relativeTime(lastPoll, now) : 'never',
    lastError?.reason,
    nextPoll && relativeTime(nextPoll, now),
  ]);
  const errors = remotes.flatMap(({ name, lastError }) =>
    lastError
      ? [`${name} has been failing since ${formatTime(lastError.since)}:`, ...indent([lastError.message])]
      : [],
  );
  return sections(
    table(['Controller', 'UUID', 'URL', 'Consumers', 'Last poll', 'Last error', 'Next poll'], rows),
    errors,
  );
}
