import {
  type Alias,
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  type Node,
  type Scalar,
  type YAMLMap,
} from 'yaml';
import { formatBytes, LIMITS } from '../limits.ts';
import { decodeBytes, isText } from './bytes.ts';
import { quote } from './words.ts';

export const TOO_DEEP = 'lists and mappings are nested too deeply';
export const NO_BREAK_SPACE = '\u00a0';
/** Much deeper, and whatever walks the value would run out of stack. */
const DEEPEST = 128;
const MOST_ALIASES = 1000;
const STANDARD = 'tag:yaml.org,2002:';
const BINARY = `${STANDARD}binary`;
/** As in Juju, these say nothing that the value does not. Old charms have Python's. */
const IGNORED_TAG = /^(?:!|!!(?:str|map|seq|set|omap|pairs|merge|timestamp|python\/(?:str|unicode)))$/;
const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;

export interface YamlOptions {
  /** A fault never quotes the file. */
  secret?: boolean | undefined;
  /** `!!binary` may hold any bytes, which are carried as bytes.ts describes. */
  bytes?: boolean | undefined;
}

/** Of a value with its aliases written out. */
interface Size {
  values: number;
  characters: number;
  depth: number;
}

/**
 * Refuses what the library would read wrongly or without bound, in one pass that expands nothing, and gives tagged
 * scalars their values. One of these checks all the documents of a file, which so share its limits.
 */
export class YamlChecker {
  /** What each alias stands for. */
  readonly targets = new Map<Alias, Node>();
  readonly #options: YamlOptions;
  readonly #fault: (node: Node, cause: string) => Error;
  readonly #anchors = new Map<string, Node>();
  readonly #sizes = new Map<Node, Size>();
  readonly #added = { values: 0, characters: 0 };

  constructor(options: YamlOptions, fault: (node: Node, cause: string) => Error) {
    this.#options = options;
    this.#fault = fault;
  }

  check(documents: Document[]): void {
    for (const { contents } of documents) {
      this.#anchors.clear();
      this.#measure(contents, 0, undefined);
    }
    // The library searches all anchors for each alias that it follows.
    const used = new Set(this.targets.values());
    for (const node of this.#sizes.keys()) if (!used.has(node)) node.anchor = undefined;
  }

  /** `key` is the nearest one that holds the node. */
  #measure(node: unknown, depth: number, key: unknown): Size {
    const size = { values: 1, characters: 0, depth: 0 };
    if (!isNode(node)) return size;
    if (depth > DEEPEST) throw this.#fault(node, TOO_DEEP);
    if (isAlias(node)) return this.#follow(node, depth);
    if (node.anchor) this.#anchors.set(node.anchor, node);
    if (isScalar(node) && node.tag === BINARY) this.#decodeBinary(node, key);
    else if (node.tag) this.#applyTag(node, key);
    if (isScalar(node)) {
      if (node.type === 'QUOTE_DOUBLE' && node.tag !== BINARY && !isText(node.source ?? ''))
        throw this.#fault(node, `${subjectOf(key)} has half of a surrogate pair, and so is not text`);
      size.characters = node.source?.length ?? 0;
    }
    if (isMap(node)) this.#checkKeys(node);
    for (const item of isCollection(node) ? node.items : []) {
      const parts = isPair(item)
        ? [this.#measure(item.key, depth + 1, undefined), this.#measure(item.value, depth + 1, item.key)]
        : [this.#measure(item, depth + 1, key)];
      for (const part of parts) {
        size.values += part.values;
        size.characters += part.characters;
        size.depth = Math.max(size.depth, part.depth + 1);
      }
    }
    if (node.anchor) this.#sizes.set(node, size);
    return size;
  }

  #follow(alias: Alias, depth: number): Size {
    const name = this.#options.secret ? 'an alias' : `*${alias.source}`;
    const target = this.#anchors.get(alias.source);
    if (!target) throw this.#fault(alias, `${name} refers to no anchor; quote it if it is text`);
    const size = this.#sizes.get(target);
    if (!size) throw this.#fault(alias, `${name} contains itself`);
    if (depth + size.depth > DEEPEST) throw this.#fault(alias, TOO_DEEP);
    this.targets.set(alias, target);
    this.#added.values += size.values;
    this.#added.characters += size.characters;
    if (this.targets.size > MOST_ALIASES)
      throw this.#fault(alias, `there are more than ${MOST_ALIASES} aliases`);
    if (this.#added.values > LIMITS.yamlAliasValues)
      throw this.#fault(alias, `the aliases expand to more than ${LIMITS.yamlAliasValues} values`);
    if (this.#added.characters > LIMITS.yamlAliasBytes)
      throw this.#fault(alias, `the aliases expand to more than ${formatBytes(LIMITS.yamlAliasBytes)}`);
    return size;
  }

  #checkKeys(map: YAMLMap): void {
    const keys = new Set<unknown>();
    for (const { key } of map.items) {
      if (!isScalar(key) || key.source === '<<') continue;
      // It would be taken for an unknown key, and its section for an empty one.
      if (key.type === 'PLAIN' && key.source?.startsWith(NO_BREAK_SPACE))
        throw this.#fault(key, 'the line is indented with a no-break space');
      if (keys.has(key.value)) throw this.#fault(key, `the key ${JSON.stringify(key.value)} appears twice`);
      keys.add(key.value);
    }
  }

  /** The library drops a tag that it cannot apply, and so reads `password: !abc` as empty. */
  #applyTag(node: Node, key: unknown): void {
    const tag = node.tag?.replace(STANDARD, '!!') ?? '';
    if (IGNORED_TAG.test(tag)) return;
    if (isScalar(node)) {
      if (tag === '!!float' && /^[-+]?\d+$/.test(node.source ?? '')) node.value = Number(node.source);
      if (typeof node.value !== 'string') return;
    }
    const named = this.#options.secret ? 'a tag' : `the tag ${tag}`;
    throw this.#fault(node, `${subjectOf(key)} has ${named} that cannot be applied; quote it if it is text`);
  }

  #decodeBinary(scalar: Scalar, key: unknown): void {
    const encoded = scalar.source?.replace(/\s/g, '') ?? '';
    if (!BASE64.test(encoded) || encoded.length % 4 !== 0)
      throw this.#fault(scalar, `${subjectOf(key)} is !!binary, but not valid base64`);
    const text = decodeBytes(Buffer.from(encoded, 'base64'));
    if (!this.#options.bytes && !isText(text))
      throw this.#fault(
        scalar,
        `${subjectOf(key)} is not UTF-8 text, and only a secret can hold other bytes`,
      );
    Object.assign(scalar, { value: text, source: text });
  }
}

function subjectOf(key: unknown): string {
  return isScalar(key) ? `the value of ${quote(String(key.value))}` : 'this';
}
