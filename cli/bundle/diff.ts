import { isDeepStrictEqual } from 'node:util';
import { effectiveConfig } from '../../shared/contract/charm/config.ts';
import { own } from '../../shared/contract/lists.ts';
import type { Bundle, BundleApplication } from './bundle.ts';
import { mapping } from './export.ts';
import type { DeployedApplication, Facts, FoundCharm } from './facts.ts';
import type { Findings } from './findings.ts';
import type { MachineMap } from './machine-map.ts';
import { placeUnits } from './places.ts';
import { audience, readOptions } from './plan-application.ts';
import { resolveRelations } from './plan-links.ts';
import { findMachines } from './plan-units.ts';
import { directiveText, fitsDirective } from './storage.ts';

export interface DiffOptions {
  annotations?: boolean | undefined;
  mapMachines?: MachineMap | undefined;
}

type Differences = Record<string, unknown>;

/** In the shape of Juju's report, where `missing` names the side that lacks a thing. Empty if they agree. */
export function diffBundle(
  bundle: Bundle,
  facts: Facts,
  options: DiffOptions,
  findings: Findings,
): Differences {
  const { model } = facts;
  const annotations = (
    wanted: Record<string, string>,
    has: Record<string, string> = {},
  ): Differences | undefined => (options.annotations ? diffKeys(wanted, has) : undefined);
  const offers = [...bundle.applications].flatMap(([application, { offers }]) =>
    [...offers].map(
      ([name, offer]) =>
        [name, { application, endpoints: offer.endpoints.map(({ value }) => value) }] as const,
    ),
  );
  const places = placeUnits(bundle, findings);
  const found = findMachines(bundle, places, model, options.mapMachines, findings);
  const needed = new Set(found.values());
  const machines = [
    ...[...bundle.machines].map(([id, wanted]): [string, unknown] => {
      const machine = found.get(id);
      const has = machine === undefined ? undefined : model.machines[machine];
      if (machine === undefined || !has) return [id, { missing: 'model' }];
      return [
        machine,
        present({
          base: wanted.base && differing(wanted.base.value, has.base),
          annotations: annotations(wanted.annotations, model.annotations.machine[machine]),
        }),
      ];
    }),
    ...Object.keys(model.capabilities.pods ? {} : model.machines).flatMap((id): [string, unknown][] =>
      needed.has(id) ? [] : [[id, { missing: 'bundle' }]],
    ),
  ];
  return (
    present({
      applications: diffEach(bundle.applications, model.applications, (wanted, has, name) =>
        present({
          ...diffApplication(wanted, facts.charms.get(name), has, model.capabilities.pods, findings),
          annotations: annotations(wanted.annotations, own(model.annotations.application, name)),
        }),
      ),
      machines: present(mapping(machines) ?? {}),
      saas: diffEach(bundle.saas, model.saas, (_, has, name) =>
        facts.offers.get(name)?.uuid === has.offerUuid ? undefined : { url: { model: has.url } },
      ),
      offers: diffEach(new Map(offers), model.offers, (wanted, has) =>
        present({
          application: differing(wanted.application, has.application),
          endpoints: differing([...wanted.endpoints].sort(), [...has.endpoints].sort()),
        }),
      ),
      relations: diffRelations(bundle, facts, findings),
    }) ?? {}
  );
}

function diffApplication(
  wanted: BundleApplication,
  charm: FoundCharm | undefined,
  has: DeployedApplication,
  kubernetes: boolean,
  findings: Findings,
): Differences {
  if (!charm) return {};
  const { set, trust } = readOptions(wanted, charm.description, findings);
  const [ours, theirs] = [charm, has.charm].map(({ origin, description, sha256 }) =>
    origin.source === 'local'
      ? { name: `local:${description.name} (SHA-256 ${sha256.slice(0, 12)})` }
      : origin,
  ) as { name: string; channel?: string; revision?: number }[];
  const exposure = [...wanted.exposure].map(([endpoint, { value }]) => [endpoint, audience(value)]);
  const exposed = Object.entries(has.exposed).map(([endpoint, rule]) => [
    endpoint,
    audience(rule['expose-to-cidrs']),
  ]);
  const isExposed = differing(exposure.length > 0, exposed.length > 0);
  return {
    charm: differing(ours?.name, theirs?.name),
    channel: differing(ours?.channel, theirs?.channel),
    revision: differing(ours?.revision, theirs?.revision),
    base: wanted.base && differing(wanted.base.value, has.base),
    [kubernetes ? 'scale' : 'num_units']: differing(wanted.units.value, has.units.length),
    expose: isExposed,
    exposed_endpoints: isExposed
      ? undefined
      : diffKeys(Object.fromEntries(exposure), Object.fromEntries(exposed)),
    options: diffKeys(
      effectiveConfig(charm.description.options, set),
      effectiveConfig(has.charm.description.options, has.config),
    ),
    constraints: differing(wanted.constraints?.value ?? '', has.constraints),
    storage: diffStorage(wanted, charm, has),
    trust: differing(trust !== undefined, has.trust),
  };
}

/** A store that the bundle leaves out stands for the least that its charm takes. */
function diffStorage(
  wanted: BundleApplication,
  { description }: FoundCharm,
  has: DeployedApplication,
): Differences | undefined {
  const entries = description.storage.map(({ name, minimumCount }): [string, unknown] => {
    const stated = wanted.storage.find(({ value }) => value.name === name)?.value;
    const count = stated ? (stated.count ?? Math.max(1, minimumCount)) : minimumCount;
    const directive = has.storage.find((each) => each.name === name) ?? { name, count: 0 };
    const request = { name, ...stated, count };
    return [
      name,
      fitsDirective(request, directive)
        ? undefined
        : differing(directiveText(request), directiveText(directive)),
    ];
  });
  return present(mapping(entries) ?? {});
}

function diffRelations(bundle: Bundle, facts: Facts, findings: Findings): Differences | undefined {
  const wanted = resolveRelations(bundle, facts, findings).map(({ value }) => value.join(' '));
  const has = facts.model.relations.flatMap(({ requirer, provider, consumer }) =>
    consumer ? [] : `${requirer} ${provider}`,
  );
  const only = (some: string[], others: string[]): string[][] | undefined => {
    const extra = some.filter((name) => !others.includes(name)).sort();
    return extra.length > 0 ? extra.map((name) => name.split(' ')) : undefined;
  };
  return present({ 'bundle-additions': only(wanted, has), 'model-additions': only(has, wanted) });
}

function diffEach<Wanted, Has>(
  bundle: Map<string, Wanted>,
  model: Record<string, Has>,
  compare: (wanted: Wanted, has: Has, name: string) => unknown,
): Differences | undefined {
  const entries = [...new Set([...bundle.keys(), ...Object.keys(model)])].map((name): [string, unknown] => {
    const [wanted, has] = [bundle.get(name), own(model, name)];
    if (wanted === undefined || has === undefined)
      return [name, { missing: has === undefined ? 'model' : 'bundle' }];
    return [name, compare(wanted, has, name)];
  });
  return present(mapping(entries) ?? {});
}

function diffKeys(bundle: Differences, model: Differences): Differences | undefined {
  const keys = Object.keys({ ...bundle, ...model });
  return present(mapping(keys.map((key) => [key, differing(own(bundle, key), own(model, key))])) ?? {});
}

function differing(bundle: unknown, model: unknown): Differences | undefined {
  return isDeepStrictEqual(bundle, model) ? undefined : { bundle: bundle ?? null, model: model ?? null };
}

function present(differences: Differences): Differences | undefined {
  const entries = Object.entries(differences).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
