import * as z from 'zod';
import { describeValue, YamlFile, type YamlPath } from '../../shared/contract/text/yaml.ts';

/** The bytes of a bundle or an overlay. */
export interface Source {
  name: string;
  content: string | Uint8Array;
  /** What its relative paths start from. A bundle from Charmhub or an archive has none, and may name no file. */
  directory?: string | undefined;
}

/** Where a value was written. */
export interface Spot {
  source: Source;
  file: YamlFile;
  path: YamlPath;
}

/**
 * A YAML value that remembers where it was written, so that after merging a fault names the overlay that
 * brought it in.
 */
export type Tree = { at: Spot } & (
  | { kind: 'nothing' }
  | { kind: 'scalar'; text: string; typed: unknown }
  | { kind: 'list'; items: Tree[] }
  | { kind: 'mapping'; entries: Entries }
);
export type Entries = Map<string, Tree>;

/** One tree for each document. Throws if the file is not YAML. */
export function readDocuments(source: Source): Tree[] {
  return YamlFile.documents(source.content, source.name).map((file) =>
    grow({ source, file, path: [] }, file.valueAt([]), file.readAsText(z.unknown())),
  );
}

function grow(at: Spot, typed: unknown, text: unknown): Tree {
  const child = (step: string | number): Tree =>
    grow({ ...at, path: [...at.path, step] }, Object(typed)[step], Object(text)[step]);
  if (text === null || text === undefined) return { at, kind: 'nothing' };
  if (Array.isArray(text)) return { at, kind: 'list', items: text.map((_, index) => child(index)) };
  if (Object.getPrototypeOf(text) !== Object.prototype)
    return { at, kind: 'scalar', text: String(text), typed };
  return { at, kind: 'mapping', entries: new Map(Object.keys(text).map((key) => [key, child(key)])) };
}

export function describeTree(tree: Tree): string {
  if (tree.kind === 'scalar') return describeValue(tree.text);
  return tree.kind === 'nothing' ? tree.kind : `a ${tree.kind}`;
}
