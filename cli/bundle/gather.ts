import pMap from 'p-map';
import { readAll } from '../../shared/contract/api/paging.ts';
import { hasCode } from '../../shared/contract/errors.ts';
import { fingerprintOf } from '../../shared/contract/host/download.ts';
import { own } from '../../shared/contract/lists.ts';
import { findCharmResources } from '../charm/charm-resources.ts';
import { charmhubName, isLocalCharm } from '../charm/reference.ts';
import { type CharmChoice, type ResolvedCharm, resolveCharm } from '../charm/resolve.ts';
import type { ModelConnection } from '../connection.ts';
import { CommandError } from '../errors.ts';
import { type FoundOffer, lookUpOffer } from '../offer/lookup.ts';
import { formatOfferUrl } from '../offer/url.ts';
import type { Bundle, BundleApplication } from './bundle.ts';
import type { DeployedApplication, Facts, FoundCharm, ModelView } from './facts.ts';
import type { Findings } from './findings.ts';
import { readModelView } from './model-view.ts';
import type { Spot } from './tree.ts';

export interface Gathering {
  connection: ModelConnection;
  bundle: Bundle;
  findings: Findings;
  force?: boolean | undefined;
  signal: AbortSignal;
}

/** The facts, and what applying a plan needs beyond them. */
export interface Gathered {
  facts: Facts;
  /** By application. */
  charms: Map<string, ResolvedCharm>;
  /** By SAAS. */
  offers: Map<string, FoundOffer>;
}

const CHARMS_AT_ONCE = 4;

/** Finds all that the bundle names, and changes nothing. What was packed is deleted when `use` ends. */
export async function withFacts<Result>(
  gathering: Gathering,
  use: (gathered: Gathered) => Promise<Result>,
): Promise<Result> {
  const { connection, bundle, signal } = gathering;
  const model = await readModelView(connection, signal);
  const [users, pools] = await Promise.all([listUsers(gathering), listPools(gathering)]);
  const facts: Facts = { model, charms: new Map(), offers: new Map(), pools, users };
  const gathered: Gathered = { facts, charms: new Map(), offers: new Map() };
  try {
    await pMap(
      bundle.applications,
      ([name, application]) => findCharm(name, application, gathering, gathered),
      {
        concurrency: CHARMS_AT_ONCE,
      },
    );
    await findOffers(gathering, gathered);
    if (signal.aborted) throw new CommandError('interrupted', 'Nothing was changed.');
    return await use(gathered);
  } finally {
    await Promise.all([...gathered.charms.values()].map((charm) => charm.dispose()));
  }
}

async function attempt<Value>(
  { findings, signal }: Gathering,
  at: Spot,
  work: () => Promise<Value>,
): Promise<Value | undefined> {
  return signal.aborted ? undefined : work().catch((error) => findings.caught(at, error));
}

async function findCharm(
  name: string,
  application: BundleApplication,
  gathering: Gathering,
  { facts, charms }: Gathered,
): Promise<void> {
  const { connection, force, signal } = gathering;
  const { charm: reference } = application;
  if (!reference) return;
  const charm = await attempt(gathering, reference.at, async () => {
    const choice = chooseCharm(
      reference.value,
      application,
      own(facts.model.applications, name),
      facts.model,
    );
    return resolveCharm(connection, { ...choice, force }, signal);
  });
  if (!charm) return;
  charms.set(name, charm);
  const resources: FoundCharm['resources'] = new Map();
  for (const [resource, { value, at }] of application.resources) {
    await attempt(gathering, at, async () => {
      await findCharmResources(connection, { ...charm, released: [] }, { [resource]: value });
      resources.set(
        resource,
        typeof value === 'number' ? { value } : { value, ...(await fingerprintOf(value)) },
      );
    });
  }
  facts.charms.set(name, { ...charm, resources });
}

/** An application that is there already keeps what the bundle leaves open. */
function chooseCharm(
  charm: string,
  wanted: BundleApplication,
  current: DeployedApplication | undefined,
  { defaultBase }: ModelView,
): CharmChoice {
  const origin = current?.charm.origin;
  const kept =
    origin?.source === 'charmhub' && !isLocalCharm(charm) && origin.name === charmhubName(charm)
      ? origin
      : undefined;
  return {
    charm,
    channel: wanted.channel?.value ?? kept?.channel,
    revision: wanted.revision?.value,
    base: wanted.base?.value ?? current?.base,
    defaultBase: current ? undefined : defaultBase,
    supplied: [...wanted.resources.keys(), ...(current?.charm.resources ?? []).map(({ name }) => name)],
    constraints: wanted.constraints?.value,
    architecture: kept?.architecture,
  };
}

async function findOffers(gathering: Gathering, { facts, offers }: Gathered): Promise<void> {
  for (const [name, { value: url, at }] of gathering.bundle.saas) {
    if (!url) continue;
    const current = own(facts.model.saas, name);
    // Someone else may have consumed it, from a controller that this client does not know.
    if (current && !current.terminated && current.url === formatOfferUrl(url)) {
      facts.offers.set(name, { uuid: current.offerUuid, endpoints: current.endpoints });
      continue;
    }
    const found = await attempt(gathering, at, () => lookUpOffer(url, gathering.connection.controller.name));
    if (!found) continue;
    if (found.offer.life === 'dying') gathering.findings.fault(at, 'the offer is being removed');
    if (found.offer.access === 'read')
      gathering.findings.fault(at, 'you may read the offer, but not consume it');
    offers.set(name, found);
    facts.offers.set(name, found.offer);
  }
}

async function listPools({ connection: { client, model }, bundle, signal }: Gathering): Promise<string[]> {
  const directives = [...bundle.applications.values()].flatMap(({ storage }) => storage);
  if (directives.every(({ value }) => value.pool === undefined)) return [];
  return Object.keys((await client.call('listStoragePools', { model }, signal)).pools);
}

async function listUsers({ connection, bundle, signal }: Gathering): Promise<string[] | undefined> {
  const offers = [...bundle.applications.values()].flatMap((application) => [...application.offers.values()]);
  if (offers.every(({ acl }) => acl.size === 0)) return undefined;
  try {
    const users = await readAll((cursor) => connection.client.call('listUsers', { cursor }, signal));
    return users.map(({ name }) => name);
  } catch (error) {
    if (hasCode(error, 'forbidden')) return undefined;
    throw error;
  }
}
