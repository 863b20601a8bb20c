import * as z from 'zod';
import type { StorageRequest } from '../../shared/contract/api/routes/application.ts';
import { cidr } from '../../shared/contract/api/schemas/exposure.ts';
import { offerAccess } from '../../shared/contract/api/schemas/offer.ts';
import { charmRevision } from '../../shared/contract/api/schemas/origin.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { applicationName, endpointName, storageName, userName } from '../../shared/contract/names.ts';
import { isLocalCharm } from '../charm/reference.ts';
import { storageRequest } from '../input/values.ts';
import type { BundleApplication, BundleOffer, OptionValue } from './bundle.ts';
import type { Findings, Located } from './findings.ts';
import { parsePlacement } from './placement.ts';
import {
  fieldsOf,
  included,
  pathFrom,
  type Reading,
  readAnnotations,
  readBase,
  readConstraints,
  readEach,
  stated,
} from './read-fields.ts';
import type { Tree } from './tree.ts';

const KEYS = [
  'annotations',
  'base',
  'bindings',
  'channel',
  'charm',
  'constraints',
  'devices',
  'expose',
  'exposed-endpoints',
  'num_units',
  'offers',
  'options',
  'placement',
  'plan',
  'resources',
  'revision',
  'scale',
  'series',
  'storage',
  'to',
  'trust',
] as const;
type Fields = Partial<Record<(typeof KEYS)[number], Tree>>;

/** The space that Juju gives every model. */
const DEFAULT_SPACE = 'alpha';

const text = z.string();
const endpointOrAll = z.string().refine((name) => name === '' || endpointName.safeParse(name).success, {
  error: 'this is not a valid endpoint name',
});
const unitCount = z
  .int()
  .min(0, 'the number of units cannot be negative')
  .max(LIMITS.unitsPerRequest, `a bundle gives an application at most ${LIMITS.unitsPerRequest} units`);

export function readApplication(
  body: Tree,
  defaultBase: Located<string> | undefined,
  reading: Reading,
): BundleApplication {
  const { findings } = reading;
  const fields = fieldsOf(body, KEYS, findings);
  if (body.kind === 'mapping' && !stated(fields.charm))
    findings.fault(body.at, 'the application has no charm');
  refuseWhatWispLacks(fields, findings);
  return {
    at: body.at,
    ...readCharm(fields, findings),
    base: readBase(fields.base, fields.series, findings) ?? defaultBase,
    constraints: readConstraints(fields.constraints, findings),
    units: readUnits(fields, findings) ?? { value: 0, at: body.at },
    to: findings.items(fields.to).flatMap((entry) => {
      const written = entry.kind === 'nothing' ? '' : findings.text(entry, text)?.value;
      const value = written !== undefined && findings.attempt(entry.at, () => parsePlacement(written));
      return value ? { value, at: entry.at } : [];
    }),
    options: readEach(findings.entries(fields.options), text, findings, (value) =>
      readOption(value, reading),
    ),
    annotations: readAnnotations(fields.annotations, reading),
    storage: [
      ...readEach(findings.entries(fields.storage), storageName, findings, (directive, name) =>
        readStorage(name, directive, findings),
      ).values(),
    ],
    resources: readEach(findings.entries(fields.resources), text, findings, (value) =>
      readCharmResource(value, findings),
    ),
    boundEndpoints: [...findings.entries(fields.bindings)].flatMap(([endpoint, space]) => {
      refuseSpace(space, findings);
      return endpoint === '' ? [] : { value: endpoint, at: space.at };
    }),
    exposure: readExposure(fields, findings),
    trust: findings.typed(fields.trust, z.boolean()),
    offers: readEach(findings.entries(fields.offers), applicationName, findings, (offer) =>
      readOffer(offer, findings),
    ),
  };
}

function refuseWhatWispLacks({ devices, placement, plan }: Fields, findings: Findings): void {
  for (const { at } of findings.entries(devices).values()) findings.fault(at, 'Wisp has no devices');
  if (placement && stated(placement))
    findings.fault(placement.at, 'Wisp does not place pods by node selector');
  if (plan && stated(plan)) findings.fault(plan.at, 'Wisp has no metering plans');
}

function refuseSpace(tree: Tree, findings: Findings): void {
  const space = findings.text(stated(tree), text)?.value;
  if (space === undefined || space === DEFAULT_SPACE) return;
  findings.fault(
    tree.at,
    `Wisp has no spaces but the default, "${DEFAULT_SPACE}", so not ${JSON.stringify(space)}`,
  );
}

function readCharm(
  fields: Fields,
  findings: Findings,
): Pick<BundleApplication, 'charm' | 'channel' | 'revision'> {
  const charm = findings.text(stated(fields.charm), text);
  const channel = findings.text(stated(fields.channel), text);
  const revision = findings.number(fields.revision, charmRevision);
  if (!charm || !isLocalCharm(charm.value)) {
    if (revision && !channel)
      findings.fault(revision.at, 'a revision needs a channel too, for later refreshes');
    return { charm, channel, revision };
  }
  // An overlay often swaps in a local build of a charm, and leaves the rest as it is.
  for (const unused of [channel, revision]) {
    if (unused) findings.warn(unused.at, 'the charm is local, so this is ignored');
  }
  const path = findings.attempt(charm.at, () => pathFrom(charm.at, charm.value));
  return { charm: path ? { ...charm, value: path } : undefined, channel: undefined, revision: undefined };
}

function readUnits(fields: Fields, findings: Findings): Located<number> | undefined {
  const [units, scale] = [fields.num_units, fields.scale].map((field) => findings.number(field, unitCount));
  if (units?.value && scale?.value) findings.fault(scale.at, 'give num_units or scale, not both');
  return scale?.value ? scale : units;
}

function readOption(tree: Tree, reading: Reading): Located<OptionValue | null> | undefined {
  const { at } = tree;
  if (tree.kind === 'nothing') return { value: null, at };
  if (tree.kind !== 'scalar') {
    return reading.findings.fault(
      at,
      `an option is a single value, not a ${tree.kind}; quote it if it is text`,
    );
  }
  const content = included(at, tree.text, reading);
  return { at, value: { text: content ?? tree.text, typed: content ?? tree.typed } };
}

function readStorage(name: string, tree: Tree, findings: Findings): Located<StorageRequest> | undefined {
  const directive = findings.text(stated(tree), text)?.value;
  const value = findings.attempt(tree.at, () => storageRequest(directive ? `${name}=${directive}` : name));
  return value && { value, at: tree.at };
}

function readCharmResource(tree: Tree, findings: Findings): Located<string | number> | undefined {
  if (tree.kind === 'scalar' && (typeof tree.typed === 'number' || /^\d+$/.test(tree.text)))
    return findings.number(tree, charmRevision);
  if (!stated(tree)) return findings.fault(tree.at, 'a resource is a revision or the path of a file');
  const written = findings.text(tree, text);
  const value = written && findings.attempt(tree.at, () => pathFrom(tree.at, written.value));
  return value === undefined ? undefined : { value, at: tree.at };
}

function readExposure(fields: Fields, findings: Findings): BundleApplication['exposure'] {
  const expose = findings.typed(fields.expose, z.boolean());
  const endpoints = findings.entries(fields['exposed-endpoints']);
  const exposure = readEach(endpoints, endpointOrAll, findings, (body) => {
    const rule = fieldsOf(body, ['expose-to-cidrs', 'expose-to-spaces'], findings);
    for (const { at } of findings.items(rule['expose-to-spaces'])) {
      findings.fault(at, 'Wisp has no spaces to expose to; use expose-to-cidrs');
    }
    const cidrs = findings.items(rule['expose-to-cidrs']).flatMap((item) => {
      // Ignoring an empty item could leave an empty list, which opens the ports to everyone.
      if (item.kind === 'nothing') findings.fault(item.at, 'expected a CIDR, got nothing');
      return findings.text(item, cidr)?.value ?? [];
    });
    return { value: cidrs, at: body.at };
  });
  if (!expose?.value) return exposure;
  if (endpoints.size > 0)
    findings.fault(expose.at, 'this opens every port to everyone, so exposed-endpoints cannot go with it');
  return new Map([['', { value: [], at: expose.at }]]);
}

function readOffer(body: Tree, findings: Findings): BundleOffer {
  const fields = fieldsOf(body, ['acl', 'endpoints'], findings);
  const endpoints = findings.items(fields.endpoints).filter(stated);
  if (endpoints.length === 0) findings.fault(body.at, 'the offer has no endpoints');
  return {
    at: body.at,
    endpoints: endpoints.flatMap((endpoint) => findings.text(endpoint, endpointName) ?? []),
    acl: readEach(findings.entries(fields.acl), userName, findings, (access) =>
      access.kind === 'nothing'
        ? findings.valid(access.at, null, offerAccess)
        : findings.text(access, offerAccess),
    ),
  };
}
