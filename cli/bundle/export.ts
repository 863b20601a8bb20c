import { createHash } from 'node:crypto';
import type { ConfigValue } from '../../shared/contract/api/schemas/charm.ts';
import { effectiveConfig } from '../../shared/contract/charm/config.ts';
import { own } from '../../shared/contract/lists.ts';
import { compareNames } from '../../shared/contract/text/order.ts';
import { splitReference } from '../../shared/contract/values/endpoints.ts';
import type { DeployedApplication, ModelView } from './facts.ts';
import { audience } from './plan-application.ts';
import { isInclude } from './read-fields.ts';
import { directiveText } from './storage.ts';

/** A file that the bundle names, and that must be saved for it. */
export type Attachment = { filename: string } & (
  | { content: string }
  | { application: string; resource?: string }
);

export interface Exported {
  /** The bundle, and an overlay if the model has what only an overlay may say. */
  documents: object[];
  attachments: Attachment[];
  /** What a model deployed from it would lack. */
  omissions: string[];
}

export interface ExportOptions {
  /** What the bundle calls the directory of its attachments. */
  directory: string;
  includeCharmDefaults?: boolean | undefined;
}

/** Leaves out what is being removed. */
export function exportModel(model: ModelView, options: ExportOptions): Exported {
  const attachments = new Map<string, Attachment>();
  const attach = (attachment: Attachment): string => {
    attachments.set(attachment.filename, attachment);
    return `${options.directory}/${attachment.filename}`;
  };
  const kubernetes = model.capabilities.pods;
  const applications = alive(model.applications);
  const saas = alive(model.saas).filter(([, { terminated }]) => !terminated);
  const names = new Set([...applications, ...saas].map(([name]) => name));
  const used = new Set(applications.flatMap(([, { units }]) => units.map(({ machine }) => machine)));
  const machines = kubernetes ? [] : alive(model.machines);
  const writing = { model, attach, kubernetes, includeCharmDefaults: options.includeCharmDefaults };
  const relations = model.relations
    .filter(({ life, consumer }) => life === 'alive' && !consumer)
    .map(({ requirer, provider }) => [requirer, provider])
    .filter((ends) => ends.every((end) => names.has(splitReference(end).application)))
    .sort((left, right) => compareNames(left.join(' '), right.join(' ')));
  const base = {
    bundle: kubernetes ? 'kubernetes' : undefined,
    saas: mapping(saas.map(([name, { url }]) => [name, { url }])),
    applications: mapping(applications.map(([name, each]) => [name, exportApplication(name, each, writing)])),
    machines: mapping(
      machines
        .filter(([id]) => used.has(id))
        .map(([id, { constraints, base }]) => [
          id,
          {
            base,
            constraints: constraints || undefined,
            annotations: literals(own(model.annotations.machine, id), writing),
          },
        ]),
    ),
    relations: relations.length > 0 ? relations : undefined,
  };
  const overlay = mapping(applications.flatMap(([name, each]) => exportOverlay(name, each, model)));
  return {
    documents: overlay ? [base, { applications: overlay }] : [base],
    attachments: [...attachments.values()],
    omissions: [
      ...machines.flatMap(([id]) =>
        used.has(id) ? [] : `machine ${id} has no units, so a bundle cannot hold it`,
      ),
      ...alive(model.saas).flatMap(([name, { terminated }]) =>
        terminated ? `SAAS "${name}" is terminated, and is left out` : [],
      ),
      ...applications.flatMap(([name, each]) => secretOptions(name, each)),
    ],
  };
}

interface Writing {
  model: ModelView;
  kubernetes: boolean;
  includeCharmDefaults: boolean | undefined;
  attach(attachment: Attachment): string;
}

function exportApplication(application: string, deployed: DeployedApplication, writing: Writing): object {
  const { charm, units, config, storage } = deployed;
  const { attach, kubernetes } = writing;
  const { origin } = charm;
  const to = units.map(({ machine }) => machine ?? 'new');
  const resources = charm.resources.map(({ name, revision, sha256 }): [string, string | number] => [
    name,
    (origin.source === 'charmhub' ? revision : undefined) ??
      attach({ filename: `${name}-${short(sha256)}`, application, resource: name }),
  ]);
  return {
    ...(origin.source === 'charmhub'
      ? { charm: origin.name, channel: origin.channel, revision: origin.revision }
      : { charm: attach({ filename: `${charm.name}-${short(charm.sha256)}.charm`, application }) }),
    base: deployed.base,
    resources: mapping(resources),
    [kubernetes ? 'scale' : 'num_units']: units.length || undefined,
    to: kubernetes || to.length === 0 ? undefined : to,
    expose: isOpenToAll(deployed) || undefined,
    options: literals(
      writing.includeCharmDefaults ? effectiveConfig(charm.description.options, config) : config,
      writing,
    ),
    annotations: literals(own(writing.model.annotations.application, application), writing),
    constraints: deployed.constraints || undefined,
    storage: mapping(
      storage.flatMap((directive) =>
        directive.count > 0 || directive.pool ? [[directive.name, directiveText(directive)]] : [],
      ),
    ),
    trust: deployed.trust || undefined,
  };
}

function exportOverlay(name: string, deployed: DeployedApplication, model: ModelView): [string, object][] {
  const offered = alive(model.offers).filter(([, { application }]) => application === name);
  const offers = mapping(
    offered.map(([offer, { endpoints }]) => [
      offer,
      { endpoints, acl: mapping(Object.entries(own(model.grants, offer) ?? {})) },
    ]),
  );
  const exposed = isOpenToAll(deployed) ? undefined : mapping(Object.entries(deployed.exposed));
  return offers || exposed ? [[name, { 'exposed-endpoints': exposed, offers }]] : [];
}

function isOpenToAll({ exposed }: DeployedApplication): boolean {
  const cidrs = exposed['']?.['expose-to-cidrs'];
  return Object.keys(exposed).length === 1 && cidrs !== undefined && `${audience(cidrs)}` === `${audience()}`;
}

/**
 * A value that looks like `include-file://` would make the next deploy read a file, so it is saved to a file
 * and included.
 */
function literals(values: Record<string, ConfigValue> | undefined, { attach }: Writing): object | undefined {
  const literal = (value: ConfigValue): ConfigValue => {
    if (typeof value !== 'string' || !isInclude(value)) return value;
    const filename = `value-${short(createHash('sha256').update(value).digest('hex'))}`;
    return `include-file://${attach({ filename, content: value })}`;
  };
  return mapping(Object.entries(values ?? {}).map(([key, value]) => [key, literal(value)]));
}

function secretOptions(application: string, { charm, config }: DeployedApplication): string[] {
  return Object.keys(config)
    .filter((option) => config[option] !== '' && charm.description.options[option]?.type === 'secret')
    .map((option) => `option "${option}" of "${application}" names a secret, which stays in this model`);
}

function alive<Value extends { life: string }>(records: Record<string, Value>): [string, Value][] {
  return Object.entries(records).filter(([, { life }]) => life === 'alive');
}

/** Sorted, so that equal models give equal files. An empty one is left out. */
export function mapping<Value>(entries: [string, Value][]): Record<string, Value> | undefined {
  if (entries.length === 0) return undefined;
  return Object.fromEntries([...entries].sort(([left], [right]) => compareNames(left, right)));
}

function short(sha256: string): string {
  return sha256.slice(0, 12);
}
