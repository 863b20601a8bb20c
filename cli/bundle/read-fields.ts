// What applications and machines have in common.
import { isAbsolute, resolve } from 'node:path';
import * as z from 'zod';
import { constraintsText } from '../../shared/contract/api/schemas/constraints.ts';
import { annotations as annotationsSchema } from '../../shared/contract/api/schemas/layout.ts';
import { WispError } from '../../shared/contract/errors.ts';
import { compareNames } from '../../shared/contract/text/order.ts';
import { baseText } from '../../shared/contract/values/base.ts';
import type { Findings, Located } from './findings.ts';
import { baseOfSeries } from './series.ts';
import type { Entries, Spot, Tree } from './tree.ts';

export interface Reading {
  findings: Findings;
  /** Gives a file that a value includes. */
  readFile(path: string): Uint8Array;
}

const INCLUDE = /^include-(file|base64):\/\/(.*)$/s;

export function fieldsOf<Key extends string>(
  body: Tree,
  known: readonly Key[],
  findings: Findings,
): Partial<Record<Key, Tree>> {
  const fields: Partial<Record<Key, Tree>> = {};
  for (const [name, field] of findings.entries(body)) {
    const key = known.find((candidate) => candidate === name);
    if (key) fields[key] = field;
    else findings.unlessForced(field.at, 'this key is not known', 'ignores it');
  }
  return fields;
}

/** Reads a mapping in the order of its keys, leaving out those that are faulty. */
export function readEach<Value>(
  entries: Entries,
  key: z.ZodType<string>,
  findings: Findings,
  read: (body: Tree, name: string) => Value | undefined,
): Map<string, Value> {
  const values = new Map<string, Value>();
  for (const [name, body] of [...entries].sort(([left], [right]) => compareNames(left, right))) {
    const value = findings.valid(body.at, name, key) && read(body, name);
    if (value !== undefined) values.set(name, value);
  }
  return values;
}

/** Juju treats "" as an absent key, which is how an overlay unsets one. */
export function stated(tree: Tree | undefined): Tree | undefined {
  return tree?.kind === 'nothing' || (tree?.kind === 'scalar' && tree.text === '') ? undefined : tree;
}

export function readBase(
  base: Tree | undefined,
  series: Tree | undefined,
  findings: Findings,
): Located<string> | undefined {
  const named = findings.text(stated(base), baseText);
  const word = findings.text(stated(series), z.string());
  if (!word || word.value === 'kubernetes') return named;
  const value = findings.attempt(word.at, () => baseOfSeries(word.value));
  if (named && value && named.value !== value) {
    findings.fault(
      word.at,
      `${word.value} is ${value}, but the base is ${named.value}; give only one of them`,
    );
  }
  return named ?? (value === undefined ? undefined : { value, at: word.at });
}

export function readConstraints(tree: Tree | undefined, findings: Findings): Located<string> | undefined {
  return tree?.kind === 'nothing' ? { value: '', at: tree.at } : findings.text(tree, constraintsText);
}

export function readAnnotations(tree: Tree | undefined, reading: Reading): Record<string, string> {
  const { findings } = reading;
  const values = readEach(findings.entries(tree), z.string(), findings, (value) => {
    const text = findings.text(value, z.string())?.value ?? '';
    return included(value.at, text, reading) ?? text;
  });
  return (tree && findings.valid(tree.at, Object.fromEntries(values), annotationsSchema)?.value) ?? {};
}

export function isInclude(text: string): boolean {
  return INCLUDE.test(text);
}

/** Gives what an `include-file://` or `include-base64://` stands for. */
export function included(at: Spot, text: string, { findings, readFile }: Reading): string | undefined {
  const [, form, path = ''] = INCLUDE.exec(text) ?? [];
  if (!form) return undefined;
  return findings.attempt(at, () => {
    const bytes = Buffer.from(readFile(pathFrom(at, path)));
    if (form === 'base64') return bytes.toString('base64');
    if (Buffer.from(bytes.toString()).equals(bytes)) return bytes.toString();
    throw new WispError('invalid-request', `${path} is not UTF-8 text`, 'Use include-base64:// for it.');
  });
}

/** A path is relative to the file that names it. A bundle that was downloaded must not read this machine's files. */
export function pathFrom({ source }: Spot, path: string): string {
  if (source.directory !== undefined) return isAbsolute(path) ? path : resolve(source.directory, path);
  throw new WispError(
    'invalid-request',
    `a bundle from Charmhub or an archive cannot name the file ${JSON.stringify(path)}`,
    'Replace the value in an overlay.',
  );
}
