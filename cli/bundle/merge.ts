// Juju's rules for laying overlays over a bundle. docs/bundles.md lists them.
import { splitReference } from '../../shared/contract/values/endpoints.ts';
import type { Findings } from './findings.ts';
import type { Entries, Tree } from './tree.ts';

/** A bundle's sections, after its overlays. */
export interface Merged {
  base: Tree;
  /** The top-level keys that are not among those below. */
  settings: Entries;
  applications: Entries;
  saas: Entries;
  relations: Tree[];
}

/**
 * Keys that only describe the bundle to people, and are ignored without a warning. Charmhub's bundles have them
 * all.
 */
const DESCRIPTIVE = ['description', 'docs', 'issues', 'name', 'source', 'tags', 'website'];
const SECTIONS = ['applications', 'saas', 'relations', 'machines', 'series', 'default-base', 'bundle'];
const OVERLAY_ONLY = ['offers', 'exposed-endpoints'];
/** An application's mappings, and whether a key with no value deletes that key. In the others it sets it to "". */
const MAPPINGS = new Map([
  ['options', true],
  ['resources', true],
  ['offers', true],
  ['exposed-endpoints', true],
  ['annotations', false],
  ['storage', false],
  ['devices', false],
  ['bindings', false],
]);
/** Keys that mean the same. An overlay that sets one replaces the other too. */
const SYNONYMS = new Map([
  ['num_units', 'scale'],
  ['scale', 'num_units'],
  ['base', 'series'],
  ['series', 'base'],
]);

export function mergeDocuments(base: Tree, overlays: Tree[], findings: Findings): Merged {
  const settings = sectionsOf(base, findings);
  const merged: Merged = {
    base,
    settings,
    applications: new Map(findings.entries(settings.get('applications'))),
    saas: new Map(findings.entries(settings.get('saas'))),
    relations: findings.items(settings.get('relations')),
  };
  for (const application of merged.applications.values()) checkBaseApplication(application, findings);
  for (const overlay of overlays) applyOverlay(merged, sectionsOf(overlay, findings), findings);
  return merged;
}

function sectionsOf(document: Tree, findings: Findings): Entries {
  const sections = new Map(findings.entries(document));
  for (const [key, { at }] of sections) {
    if (key === 'services') findings.fault(at, 'this key is now called "applications"');
    // Bundles commonly keep their anchors under a key of their own.
    else if (!SECTIONS.includes(key) && !DESCRIPTIVE.includes(key))
      findings.warn(at, 'this key is not known, and is ignored');
  }
  return sections;
}

function checkBaseApplication(application: Tree, findings: Findings): void {
  if (application.kind === 'nothing') {
    findings.fault(
      application.at,
      'the application has no body, which only an overlay may use, to remove it',
    );
  }
  for (const key of OVERLAY_ONLY) {
    const field = application.kind === 'mapping' ? application.entries.get(key) : undefined;
    if (field && !isEmpty(field)) {
      findings.fault(field.at, 'only an overlay may set this; put it in a second document, after "---"');
    }
  }
}

function applyOverlay(merged: Merged, overlay: Entries, findings: Findings): void {
  for (const section of ['applications', 'saas'] as const) {
    for (const [name, body] of findings.entries(overlay.get(section))) {
      if (body.kind === 'nothing') {
        merged[section].delete(name);
        merged.relations = merged.relations.filter((relation) => !mentions(relation, name));
      } else {
        merged[section].set(name, mergeBodies(merged[section].get(name), body));
      }
    }
  }
  merged.relations = [...merged.relations, ...findings.items(overlay.get('relations'))];
  for (const key of ['machines', 'series']) {
    const value = overlay.get(key);
    if (value && value.kind !== 'nothing' && textOf(value) !== '') merged.settings.set(key, value);
  }
  for (const key of ['default-base', 'bundle']) {
    const value = overlay.get(key);
    if (value && textOf(value) !== textOf(merged.settings.get(key))) {
      findings.warn(value.at, 'an overlay cannot change this, as in Juju, so it is ignored');
    }
  }
}

function mergeBodies(under: Tree | undefined, over: Tree): Tree {
  if (under?.kind !== 'mapping' || over.kind !== 'mapping') return over;
  const entries = new Map(under.entries);
  for (const key of over.entries.keys()) entries.delete(SYNONYMS.get(key) ?? key);
  for (const [key, value] of over.entries) {
    const deletes = MAPPINGS.get(key);
    entries.set(key, deletes === undefined ? value : mergeMappings(under.entries.get(key), value, deletes));
  }
  return { ...under, entries };
}

function mergeMappings(under: Tree | undefined, over: Tree, nothingDeletes: boolean): Tree {
  if (over.kind !== 'mapping' || isEmpty(over)) return over;
  const entries = new Map(under?.kind === 'mapping' ? under.entries : []);
  for (const [key, value] of over.entries) {
    if (nothingDeletes && value.kind === 'nothing') entries.delete(key);
    else entries.set(key, value);
  }
  return { ...over, entries };
}

function mentions(relation: Tree, name: string): boolean {
  return (
    relation.kind === 'list' &&
    relation.items.length === 2 &&
    relation.items.some((end) => splitReference(textOf(end) ?? '').application === name)
  );
}

function isEmpty(tree: Tree): boolean {
  return tree.kind === 'nothing' || (tree.kind === 'mapping' && tree.entries.size === 0);
}

function textOf(tree: Tree | undefined): string | undefined {
  return tree?.kind === 'scalar' ? tree.text : undefined;
}
