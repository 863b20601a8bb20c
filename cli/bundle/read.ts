import * as z from 'zod';
import { applicationName, endpointReference, machineId } from '../../shared/contract/names.ts';
import { offerUrl } from '../offer/url.ts';
import type { Bundle, BundleMachine } from './bundle.ts';
import type { Findings, Located } from './findings.ts';
import { type Merged, mergeDocuments } from './merge.ts';
import { readApplication } from './read-application.ts';
import {
  fieldsOf,
  type Reading,
  readAnnotations,
  readBase,
  readConstraints,
  readEach,
} from './read-fields.ts';
import { readDocuments, type Source, type Tree } from './tree.ts';

/** Reads a bundle and its overlays. Gives nothing if one of them is not YAML, since the rest would mislead. */
export function readBundle(sources: [Source, ...Source[]], reading: Reading): Bundle | undefined {
  const { findings } = reading;
  const files = sources.map((source) => findings.attempt(undefined, () => readDocuments(source)));
  if (files[0]?.length === 0) return findings.fault(undefined, `${sources[0].name} is empty`);
  const [base, ...overlays] = files.flatMap((documents) => documents ?? []);
  if (!base || files.includes(undefined)) return undefined;
  return readMerged(mergeDocuments(base, overlays, findings), reading);
}

function readMerged(merged: Merged, reading: Reading): Bundle {
  const { findings } = reading;
  const { settings } = merged;
  const series = settings.get('series');
  // The older way to say "bundle: kubernetes".
  const kubernetesSeries = series?.kind === 'scalar' && series.text === 'kubernetes' ? series : undefined;
  const kubernetes = findings.text(settings.get('bundle'), z.literal('kubernetes')) ?? kubernetesSeries;
  const base = readBase(settings.get('default-base'), series, findings);
  const machines = findings.entries(settings.get('machines'));
  const bundle: Bundle = {
    kubernetes: kubernetes && { value: true, at: kubernetes.at },
    applications: readEach(merged.applications, applicationName, findings, (body) =>
      readApplication(body, base, reading),
    ),
    machines: readEach(machines, machineId, findings, (body) => readMachine(body, base, reading)),
    saas: readEach(merged.saas, applicationName, findings, (body) => ({
      at: body.at,
      value: readSaas(body, findings),
    })),
    relations: merged.relations.flatMap((relation) => readRelation(relation, findings) ?? []),
  };
  if (merged.applications.size === 0) {
    findings.fault(
      (settings.get('applications') ?? merged.base).at,
      'a bundle needs at least one application',
    );
  }
  for (const [name, { at }] of bundle.saas) {
    if (bundle.applications.has(name)) findings.fault(at, 'an application of the bundle has this name too');
  }
  const placed = new Set([...merged.applications.values()].flatMap(placementTexts));
  for (const [id, { at }] of bundle.machines) {
    if (!placed.has(id)) findings.fault(at, 'no unit is placed on this machine');
  }
  return bundle;
}

/** Read from the text, so that a machine whose only use is `lxd:0` is not reported a second time as unused. */
function placementTexts(application: Tree): string[] {
  const to = application.kind === 'mapping' ? application.entries.get('to') : undefined;
  return (to?.kind === 'list' ? to.items : [to]).flatMap((item) =>
    item?.kind === 'scalar' ? item.text.split(':').slice(-1) : [],
  );
}

function readMachine(body: Tree, defaultBase: Located<string> | undefined, reading: Reading): BundleMachine {
  const { findings } = reading;
  const fields = fieldsOf(body, ['annotations', 'base', 'constraints', 'series'], findings);
  return {
    at: body.at,
    constraints: readConstraints(fields.constraints, findings),
    base: readBase(fields.base, fields.series, findings) ?? defaultBase,
    annotations: readAnnotations(fields.annotations, reading),
  };
}

function readSaas(body: Tree, findings: Findings): ReturnType<typeof offerUrl> | undefined {
  const { url } = fieldsOf(body, ['url'], findings);
  if (!url || url.kind === 'nothing') return findings.fault(body.at, 'the SAAS has no url');
  const text = findings.text(url, z.string());
  return text && findings.attempt(url.at, () => offerUrl(text.value));
}

function readRelation(relation: Tree, findings: Findings): Located<[string, string]> | undefined {
  const { at } = relation;
  const ends = relation.kind === 'list' ? relation.items : [];
  if (ends.length !== 2 || ends.some(({ kind }) => kind === 'nothing')) {
    return findings.fault(at, 'a relation is a list of two endpoints, such as [web:db, mysql]');
  }
  const [one, other] = ends.map((end) => findings.text(end, endpointReference));
  return one && other && { at, value: [one.value, other.value] };
}
