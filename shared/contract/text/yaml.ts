import {
  type Alias,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  type Pair,
  parseAllDocuments,
  type ScalarTag,
  type Tags,
  visit,
} from 'yaml';
import type * as z from 'zod';
import { messageOf, WispError } from '../errors.ts';
import { formatBytes, LIMITS } from '../limits.ts';
import { quote } from './words.ts';
import { NO_BREAK_SPACE, TOO_DEEP, YamlChecker, type YamlOptions } from './yaml-checks.ts';

/** The keys and indexes that lead to a value. */
export type YamlPath = readonly PropertyKey[];

export const YAML_BYTES = LIMITS.requestBytes;
/** Common damage from copying and pasting, with plainer messages than the parser's. */
const SLIPS: [RegExp, string][] = [
  [/^\s*```/, 'the line is a Markdown fence, which is not part of the YAML'],
  [/^ *\t/, 'the line is indented with a tab'],
  [/:\u00a0/, 'the colon is followed by a no-break space'],
];
const KINDS: Record<string, string> = {
  object: 'a mapping',
  record: 'a mapping',
  array: 'a list',
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
};

/** A document that has been parsed, with the lines and the aliases' targets of the file that it is in. */
interface Parsed {
  document: Document.Parsed | undefined;
  lines: LineCounter;
  targets: Map<Alias, Node>;
}

/** One YAML document, read as Juju reads it. Keys are always text. Every fault names the file and the line. */
export class YamlFile {
  readonly #name: string;
  readonly #lines: LineCounter;
  readonly #document: Document | undefined;
  readonly #targets: Map<Alias, Node>;
  #typed: unknown;

  constructor(content: string | Uint8Array | Parsed, path: string, options: YamlOptions = {}) {
    const name = path === '-' ? 'standard input' : path;
    const { document, lines, targets } =
      typeof content === 'object' && 'lines' in content ? content : parseOne(content, name, options);
    this.#name = name;
    this.#lines = lines;
    this.#document = document;
    this.#targets = targets;
  }

  /** For a file that may hold several documents. Empty ones are left out. */
  static documents(content: string | Uint8Array, name: string): YamlFile[] {
    const { documents, ...file } = parseAll(content, name);
    return documents.map((document) => new YamlFile({ document, ...file }, name));
  }

  /** Gives the content with YAML's own types, so `yes` is true. An empty file is null. */
  read<Output>(schema: z.ZodType<Output>): Output {
    return this.#validate(this.valueAt([]), schema);
  }

  /** Gives one value with YAML's own type, for a caller that reads the rest as text. */
  valueAt(path: YamlPath): unknown {
    this.#typed ??= this.#toValue(this.#document);
    return path.reduce((value: unknown, step) => Object(value)[step], this.#typed);
  }

  /** Gives the content with every value but null as the text that was typed, so `1.30` stays "1.30". */
  readAsText<Output>(schema: z.ZodType<Output>): Output {
    const copy = this.#document?.clone();
    visit(copy ?? null, {
      Scalar: (_, scalar) => {
        if (scalar.value !== null && scalar.source !== undefined) scalar.value = scalar.source;
      },
    });
    return this.#validate(this.#toValue(copy), schema);
  }

  /** Makes the error for a value that is well formed but wrong. */
  fault(path: YamlPath, cause: string): WispError {
    return this.#faultAt(this.#offsetOf(path), cause);
  }

  lineOf(path: YamlPath): number {
    return lineAt(this.#lines, this.#offsetOf(path));
  }

  #validate<Output>(value: unknown, schema: z.ZodType<Output>): Output {
    const result = schema.safeParse(value, { error: describeIssue });
    if (result.success) return result.data;
    const issue = result.error.issues[0] as z.core.$ZodIssue;
    const path = issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
    const cause = (issue.code === 'invalid_key' ? issue.issues[0] : issue)?.message;
    throw this.fault(path, `${path.length > 0 ? `${path.map(String).join('.')}: ` : ''}${cause}`);
  }

  #toValue(document: Document | undefined): unknown {
    try {
      // The library's alias limit is off: it misses aliases of empty lists, and `YamlChecker` has bounded them all.
      return document?.toJS({ maxAliasCount: -1 }) ?? null;
    } catch (error) {
      throw new WispError('invalid-request', `${this.#name}: ${messageOf(error)}`);
    }
  }

  /** The offset of the value at this path or, if there is none, of its nearest ancestor. */
  #offsetOf(path: YamlPath): number | undefined {
    let node: unknown = this.#document?.contents;
    let offset = isNode(node) ? node.range?.[0] : undefined;
    for (const step of path) {
      if (isAlias(node)) node = this.#targets.get(node);
      const pair = this.#pairOf(node, step);
      const marker = isSeq(node) ? node.items[Number(step)] : pair?.key;
      if (!isNode(marker)) break;
      offset = marker.range?.[0];
      node = pair ? pair.value : marker;
    }
    return offset;
  }

  /** Looks among a mapping's own keys, and then among those that `<<` brings in. */
  #pairOf(node: unknown, step: PropertyKey): Pair | undefined {
    const map = isAlias(node) ? this.#targets.get(node) : node;
    if (!isMap(map)) return undefined;
    const own = map.items.find(({ key }) => isScalar(key) && key.value === step);
    if (own) return own;
    return map.items
      .filter(({ key }) => isScalar(key) && key.source === '<<')
      .flatMap(({ value }) => (isSeq(value) ? value.items : [value]))
      .map((merged) => this.#pairOf(merged, step))
      .find((pair) => pair !== undefined);
  }

  #faultAt(offset: number | undefined, cause: string): WispError {
    return faultAt(this.#name, lineAt(this.#lines, offset), cause);
  }
}

function parseAll(
  content: string | Uint8Array,
  name: string,
  options: YamlOptions = {},
): Omit<Parsed, 'document'> & { documents: Document.Parsed[] } {
  const lines = new LineCounter();
  // YAML ends a line at a lone CR too, which the library does not.
  const text = decode(content, name).replace(/\r\n?/g, '\n');
  const documents = parseAllDocuments(text, {
    version: '1.1',
    customTags: jujuTags,
    merge: true,
    stringKeys: true,
    // The library's check takes quadratic time, so `YamlChecker` finds duplicate keys.
    uniqueKeys: false,
    prettyErrors: false,
    lineCounter: lines,
  });
  const [error] = documents.flatMap((document) => document.errors);
  if (error) {
    const line = lineAt(lines, error.pos[0]);
    if (error.code === 'RESOURCE_EXHAUSTION') throw faultAt(name, line, TOO_DEEP);
    const written = text.slice(lines.lineStarts[line - 1]).split('\n', 1)[0] ?? '';
    const [, slip] = SLIPS.find(([pattern]) => pattern.test(written)) ?? [];
    if (!slip && options.secret) throw notYaml(name, line);
    throw faultAt(name, line, slip ?? `${error.message}, at ${quoteLine(written)}`);
  }
  const checker = new YamlChecker(options, (node, cause) =>
    faultAt(name, lineAt(lines, node.range?.[0]), cause),
  );
  checker.check(documents);
  return {
    targets: checker.targets,
    documents: documents.filter(({ contents }) => !isScalar(contents) || contents.source !== ''),
    lines,
  };
}

function parseOne(content: string | Uint8Array, name: string, options: YamlOptions): Parsed {
  const { documents, lines, targets } = parseAll(content, name, options);
  const [document, second] = documents;
  if (second) {
    throw faultAt(name, lineAt(lines, second.range[0]), 'expected one document, but a second starts here');
  }
  return { document, lines, targets };
}

function lineAt(lines: LineCounter, offset = 0): number {
  return Math.max(1, lines.linePos(offset).line);
}

function faultAt(name: string, line: number, cause: string, hint?: string): WispError {
  return new WispError('invalid-request', `${name}, line ${line}: ${cause}`, hint);
}

function notYaml(name: string, line: number): WispError {
  const hint = 'Check its indentation, and quote a value that has ": " in it or starts with a symbol.';
  return faultAt(name, line, 'this is not valid YAML', hint);
}

function decode(content: string | Uint8Array, name: string): string {
  const bytes = Buffer.from(content);
  if (bytes.length > YAML_BYTES) {
    throw new WispError('too-large', `${name} is larger than ${formatBytes(YAML_BYTES)}`);
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new WispError('invalid-request', `${name} is not UTF-8 text`, 'Save it as UTF-8.');
  }
}

function quoteLine(line: string): string {
  return quote(line).replaceAll(NO_BREAK_SPACE, '<no-break space>');
}

/** Juju leaves `2024-01-02` and `22:22` as text, and has no sets or ordered maps. */
function jujuTags(tags: Tags): Tags {
  return tags.flatMap((tag): Tags => {
    if (typeof tag === 'string') return [tag];
    if (tag.format === 'TIME' || /:(?:timestamp|set|omap|pairs)$/.test(tag.tag)) return [];
    return [!tag.collection && tag.tag.endsWith(':int') ? keepingDigits(tag) : tag];
  });
}

/** An integer that a number would round is a bigint. */
function keepingDigits(tag: ScalarTag): ScalarTag {
  return {
    ...tag,
    resolve(text, onError, options) {
      const value = tag.resolve(text, onError, options);
      return Math.abs(Number(value)) > Number.MAX_SAFE_INTEGER
        ? tag.resolve(text, onError, { ...options, intAsBigInt: true })
        : value;
    },
  };
}

export function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'unrecognized_keys') return 'this key is not known';
  if (issue.code === 'invalid_type' && issue.expected === 'number' && typeof issue.input === 'bigint')
    return `${issue.input} is out of range`;
  if (issue.code !== 'invalid_type' && issue.code !== 'invalid_value') return undefined;
  const expected =
    issue.code === 'invalid_type' ? (KINDS[issue.expected] ?? issue.expected) : issue.values.join(' or ');
  return `expected ${expected}, got ${describeValue(issue.input)}`;
}

export function describeValue(value: unknown): string {
  if (value === undefined || value === null) return 'nothing';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a mapping';
  return typeof value === 'string' ? quote(value) : String(value);
}
