import { isDeepStrictEqual } from 'node:util';
import type {
  CharmDescription,
  CharmOption,
  ConfigValue,
  ConfigValues,
} from '../../shared/contract/api/schemas/charm.ts';
import { ANYWHERE } from '../../shared/contract/api/schemas/exposure.ts';
import { changeConfig, coerceOption, findOption } from '../../shared/contract/charm/config.ts';
import { resolveStorage } from '../../shared/contract/charm/storage.ts';
import { own } from '../../shared/contract/lists.ts';
import { listed } from '../../shared/contract/text/words.ts';
import { optionText } from '../charm/config.ts';
import { describeCharm } from '../charm/reference.ts';
import type { BundleApplication, OptionValue } from './bundle.ts';
import type { DeployedApplication, Facts, FoundCharm } from './facts.ts';
import type { Findings } from './findings.ts';
import type { Step } from './step.ts';
import { fitsDirective } from './storage.ts';
import type { Spot } from './tree.ts';

interface Planning {
  name: string;
  application: BundleApplication;
  facts: Facts;
  findings: Findings;
  mayTrust: boolean;
}

export interface Options {
  set: ConfigValues;
  /** The options that are to have the charm's default. */
  reset: string[];
  /** Where the application asks for trust, if it does. */
  trust: Spot | undefined;
}

/** All of an application's steps but those for its units, offers and relations. */
export function planApplication(planning: Planning): Step[] {
  const { name, application, facts, findings } = planning;
  const current = own(facts.model.applications, name);
  const charm = facts.charms.get(name);
  if (own(facts.model.saas, name)) findings.fault(application.at, 'the model has a SAAS of this name');
  if (current?.life === 'dying') findings.fault(application.at, 'the application is still being removed');
  const options = readOptions(application, charm?.description, findings);
  const trust = !current?.trust && grantsTrust(planning, options.trust);
  if (!charm) return [];
  checkAgainstCharm(planning, charm.description);
  const values = changedAnnotations(application.annotations, own(facts.model.annotations.application, name));
  return [
    ...(current
      ? planChanges(planning, current, charm, options)
      : [planDeploy(planning, charm, options, trust)]),
    ...(current && trust ? [{ kind: 'trust', application: name } as const] : []),
    ...planExposure(planning, current),
    ...(values ? [{ kind: 'annotate', application: name, values } as const] : []),
  ];
}

export function readOptions(
  { options, trust, at: applicationAt }: BundleApplication,
  charm: CharmDescription | undefined,
  findings: Findings,
): Options {
  const read: Options = { set: {}, reset: [], trust: trust?.value ? trust.at : undefined };
  if (!charm) return read;
  for (const [name, { value, at }] of options) {
    // Older bundles ask for trust as if it were an option.
    if (name === 'trust' && !own(charm.options, name)) {
      if (value && findings.attempt(at, () => typedValue(name, 'boolean', value))) read.trust = at;
      continue;
    }
    findings.attempt(at, () => {
      const { type } = findOption(charm.options, name);
      if (value === null) read.reset.push(name);
      else read.set[name] = typedValue(name, type, value);
    });
  }
  findings.attempt(applicationAt, () => changeConfig(charm.options, {}, read.set));
  return read;
}

function typedValue(name: string, type: CharmOption['type'], { text, typed }: OptionValue): ConfigValue {
  return coerceOption(name, type, optionText(type, text, typed));
}

function grantsTrust({ findings, mayTrust }: Planning, asked: Spot | undefined): boolean {
  if (asked && !mayTrust) {
    findings.unlessForced(
      asked,
      "it asks for the model's cloud credential, which --trust grants",
      'deploys it without',
    );
  }
  return asked !== undefined && mayTrust;
}

function checkSubordinate({ application: { at, units, constraints }, facts, findings }: Planning): void {
  if (facts.model.capabilities.pods) findings.fault(at, 'a Kubernetes model has no subordinates');
  if (units.value > 0)
    findings.fault(units.at, 'the charm is a subordinate, which gets its units from its relations');
  if (constraints?.value)
    findings.fault(constraints.at, 'the charm is a subordinate, which has no machines to constrain');
}

function checkAgainstCharm(planning: Planning, charm: CharmDescription): void {
  const { name, application, facts, findings } = planning;
  const { storage, boundEndpoints, exposure } = application;
  if (charm.subordinate) checkSubordinate(planning);
  for (const { value, at } of own(facts.model.applications, name) ? [] : storage) {
    if (value.pool !== undefined && !facts.pools.includes(value.pool))
      findings.fault(at, `the model has no pool "${value.pool}", only ${listed(facts.pools, 10)}`);
  }
  // One at a time, so that each fault has its line.
  const valid = storage.filter(({ value, at }) => {
    const declared = charm.storage.filter(({ name }) => name === value.name);
    return findings.attempt(at, () =>
      resolveStorage(declared.length > 0 ? declared : charm.storage, [value]),
    );
  });
  if (valid.length === storage.length) {
    findings.attempt(application.at, () =>
      resolveStorage(
        charm.storage,
        storage.map(({ value }) => value),
      ),
    );
  }
  const known = ['', 'juju-info', ...charm.endpoints.map(({ name }) => name), ...(charm.extraBindings ?? [])];
  const exposed = [...exposure].map(([value, { at }]) => ({ value, at }));
  for (const { value, at } of [...boundEndpoints, ...exposed]) {
    if (!known.includes(value)) findings.fault(at, `the charm has no endpoint ${JSON.stringify(value)}`);
  }
}

function planDeploy(
  { name, application }: Planning,
  charm: FoundCharm,
  options: Options,
  trust: boolean,
): Step {
  const settings = {
    units: 0,
    config: options.set,
    constraints: application.constraints?.value,
    storage: application.storage.map(({ value }) => value),
    resources: charmResourcesOf(charm),
    trust,
  };
  return {
    kind: 'deploy',
    application: name,
    charm: describeCharm(charm.description.name, charm.origin),
    settings,
  };
}

function planChanges(
  planning: Planning,
  current: DeployedApplication,
  charm: FoundCharm,
  options: Options,
): Step[] {
  const { name: application, application: wanted } = planning;
  checkUnchangeable(planning, current);
  const steps: Step[] = [];
  const set = Object.fromEntries(
    Object.entries(options.set).filter(([key, value]) => own(current.config, key) !== value),
  );
  const reset = options.reset.filter((key) => Object.hasOwn(current.config, key));
  const refreshes = needsRefresh(planning, current, charm);
  if (refreshes) {
    // The config goes with the refresh, so that the new charm's first hook has the options that were written for it.
    steps.push({
      kind: 'refresh',
      application,
      charm: describeCharm(charm.description.name, charm.origin),
      config: set,
      resources: charmResourcesOf(charm),
    });
  }
  for (const [resource, { value, sha256 }] of refreshes ? [] : charm.resources) {
    const held = current.charm.resources.find(({ name }) => name === resource);
    const isSame = typeof value === 'number' ? held?.revision === value : held?.sha256 === sha256;
    if (!isSame) steps.push({ kind: 'attach', application, resource, value });
  }
  if (reset.length > 0 || (!refreshes && Object.keys(set).length > 0)) {
    steps.push({ kind: 'configure', application, set: refreshes ? {} : set, reset });
  }
  if (wanted.constraints && wanted.constraints.value !== current.constraints) {
    steps.push({ kind: 'constrain', application, constraints: wanted.constraints.value });
  }
  return steps;
}

function checkUnchangeable({ application, findings }: Planning, current: DeployedApplication): void {
  const { base, storage } = application;
  if (base && current.base !== undefined && base.value !== current.base) {
    findings.fault(
      base.at,
      `the application already runs on ${current.base}, and cannot move to ${base.value}`,
    );
  }
  for (const { value, at } of storage) {
    const has = current.storage.find(({ name }) => name === value.name);
    if (has && !fitsDirective(value, has))
      findings.warn(at, 'the application was deployed with other storage, which stays as it is');
  }
}

function needsRefresh(
  { application, findings }: Planning,
  { charm: deployed }: DeployedApplication,
  charm: FoundCharm,
): boolean {
  const [from, to] = [deployed.origin, charm.origin];
  const at = application.charm?.at ?? application.at;
  const isSameArchive = deployed.sha256 === charm.sha256;
  if (deployed.name !== charm.description.name || (from.source !== to.source && !isSameArchive)) {
    findings.unlessForced(
      at,
      `the application runs another charm, ${describeCharm(deployed.name, deployed.origin)}`,
      'switches it',
    );
  } else if (from.source === 'charmhub' && to.source === 'charmhub') {
    if (from.channel !== to.channel) {
      findings.unlessForced(
        application.channel?.at ?? at,
        `the application follows ${from.channel}`,
        `moves it to ${to.channel}`,
      );
      return true;
    }
    if (to.revision < from.revision) {
      findings.unlessForced(
        application.revision?.at ?? at,
        `the application runs the later revision ${from.revision}`,
        `takes it back to ${to.revision}`,
      );
    }
    return to.revision !== from.revision;
  }
  return !isSameArchive;
}

/** The rule for all endpoints comes last, so that an endpoint with a narrower rule is never briefly open to more. */
function planExposure({ name, application }: Planning, current: DeployedApplication | undefined): Step[] {
  return [...application.exposure].reverse().flatMap(([endpoint, { value: cidrs }]): Step[] => {
    const has = own(current?.exposed ?? {}, endpoint)?.['expose-to-cidrs'];
    return has && isDeepStrictEqual(audience(has), audience(cidrs))
      ? []
      : [{ kind: 'expose', application: name, endpoint, cidrs }];
  });
}

export function audience(cidrs: string[] = []): string[] {
  return cidrs.length > 0 ? [...new Set(cidrs)].sort() : ANYWHERE;
}

/** An empty value deletes its annotation. */
export function changedAnnotations(
  wanted: Record<string, string>,
  current: Record<string, string> = {},
): Record<string, string> | undefined {
  const changed = Object.entries(wanted).filter(([key, value]) => (own(current, key) ?? '') !== value);
  return changed.length > 0 ? Object.fromEntries(changed) : undefined;
}

function charmResourcesOf({ resources }: FoundCharm): Record<string, string | number> {
  return Object.fromEntries([...resources].map(([name, { value }]) => [name, value]));
}
