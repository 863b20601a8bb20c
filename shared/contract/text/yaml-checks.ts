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
/** Tags that are ignored, as in Juju, since they add nothing to the value. Old charms have Python's. */
const IGNORED_TAG = /^(?:!|!!(?:str|map|seq|set|omap|pairs|merge|timestamp|python\/(?:str|unicode)))$/;
const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;

export interface YamlOptions {
  /** If set, no error quotes the file, since it holds secrets. */
  secret?: boolean | undefined;
  /** `!!binary` may hold any bytes, which are carried as bytes.ts describes. */
  bytes?: boolean | undefined;
}

/** The size of a value with its aliases expanded. */
interface Size {
  values: number;
  characters: number;
  depth: number;
}

/**
 * Refuses YAML that the library would misread or expand without bound, in one pass that expands nothing, and gives
 * tagged scalars their values. One checker takes all the documents of a file, so they share its limits.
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
    // The library searches all anchors for each alias that it follows, so unused anchors are dropped.
    const used = new Set(this.targets.values());
    for (const node of this.#sizes.keys()) if (!used.has(node)) node.anchor = undefined;
  }

  /** `key` is that of the nearest mapping entry that contains the node, for errors to name. */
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
        throw this.#fault(node, `${describeValueAt(key)} has half of a surrogate pair, and so is not text`);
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
      // A key indented with a no-break space would be read as an unknown key, and its section as empty.
      if (key.type === 'PLAIN' && key.source?.startsWith(NO_BREAK_SPACE))
        throw this.#fault(key, 'the line is indented with a no-break space');
      if (keys.has(key.value)) throw this.#fault(key, `the key ${JSON.stringify(key.value)} appears twice`);
      keys.add(key.value);
    }
  }

  /** Refuses a tag that cannot be applied. The library would drop it, and so read `password: !abc` as empty. */
  #applyTag(node: Node, key: unknown): void {
    const tag = node.tag?.replace(STANDARD, '!!') ?? '';
    if (IGNORED_TAG.test(tag)) return;
    if (isScalar(node)) {
      if (tag === '!!float' && /^[-+]?\d+$/.test(node.source ?? '')) node.value = Number(node.source);
      if (typeof node.value !== 'string') return;
    }
    const named = this.#options.secret ? 'a tag' : `the tag ${tag}`;
    throw this.#fault(
      node,
      `${describeValueAt(key)} has ${named} that cannot be applied; quote it if it is text`,
    );
  }

  #decodeBinary(scalar: Scalar, key: unknown): void {
    const encoded = scalar.source?.replace(/\s/g, '') ?? '';
    if (!BASE64.test(encoded) || encoded.length % 4 !== 0)
      throw this.#fault(scalar, `${describeValueAt(key)} is !!binary, but not valid base64`);
    const text = decodeBytes(Buffer.from(encoded, 'base64'));
    if (!this.#options.bytes && !isText(text))
      throw this.#fault(
        scalar,
        `${describeValueAt(key)} is not UTF-8 text, and only a secret can hold other bytes`,
      );
    Object.assign(scalar, { value: text, source: text });
  }
}

function describeValueAt(key: unknown): string {
  return isScalar(key) ? `the value of ${quote(String(key.value))}` : 'this';
}
