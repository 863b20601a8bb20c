import { parseArgs } from 'node:util';
import { own } from '../../shared/contract/lists.ts';
import { describeNonText, isContentPair, isText } from '../../shared/contract/text/bytes.ts';
import { withSortedKeys } from '../../shared/contract/text/order.ts';
import { quote } from '../../shared/contract/text/words.ts';
import type { HookContext } from '../context/context.ts';

type Options = Record<string, { type: 'string' | 'boolean'; short?: string }>;

/** To add a tool, write one of these and list it in index.ts. */
export interface Tool {
  /** What follows the tool's name. */
  usage: string;
  /** What `--help` prints below the usage. */
  help?(context: HookContext): string;
  /** Every tool also takes `--format`, `--output` and `--help`. */
  options?: Options;
  /** How many positional arguments it takes at most. */
  mostArguments: number;
  /**
   * What becomes of an argument with bytes that are not UTF-8, which is otherwise refused. A `message` shows them
   * as `\xff`, since failing the hook would hide it. The `content` of a secret keeps them.
   */
  bytes?: 'message' | 'content';
  /** Prints in place of the smart format when no format is asked for. */
  print?(value: unknown): string;
  /** What it gives is printed in the chosen format. What it throws is printed as the error. */
  run(context: HookContext, call: ToolCall): unknown;
}

export interface ToolCall {
  args: string[];
  values: Map<string, string>;
  /** The boolean options that are true. */
  flags: Set<string>;
  /** Reads as the caller would. `-` is its standard input. */
  readFile(path: string): Promise<Buffer>;
}

/** Ends the tool with exit code 2. */
export class UsageError extends Error {}

const COMMON: Options = {
  format: { type: 'string' },
  output: { type: 'string', short: 'o' },
  help: { type: 'boolean', short: 'h' },
};

/** Options may follow arguments, and a boolean may be given a value, as in `--application=True`. */
export function parseCall(tool: Tool, words: string[]): Omit<ToolCall, 'readFile'> {
  const options = { ...COMMON, ...tool.options };
  const { tokens, positionals: args } = parseArgs({ args: words, options, strict: false, tokens: true });
  const values = new Map<string, string>();
  const flags = new Set<string>();
  for (const token of tokens) {
    if (token.kind !== 'option') continue;
    const { name, rawName, value } = token;
    if (!Object.hasOwn(options, name)) throw new UsageError(`option provided but not defined: ${rawName}`);
    if (options[name]?.type === 'string') {
      if (value === undefined) throw new UsageError(`option needs an argument: ${rawName}`);
      values.set(name, token.inlineValue && rawName.length === 2 ? value.replace(/^=/, '') : value);
    } else if (/^(?:true|t|1)$/i.test(value ?? 'true')) flags.add(name);
    else if (/^(?:false|f|0)$/i.test(value ?? '')) flags.delete(name);
    else throw new UsageError(`invalid boolean value ${quote(value)} for ${rawName}`);
  }
  const kept = new Set(args.filter((arg) => tool.bytes === 'message' || (tool.bytes && isContentPair(arg))));
  const notText = words.findIndex((word) => !isText(word) && !kept.has(word));
  if (notText >= 0) throw new UsageError(describeNonText(words, notText));
  if (args.length > tool.mostArguments)
    throw new UsageError(`unrecognized args: ${quote(args[tool.mostArguments])}`);
  return { args, values, flags };
}

/** Splits `key=value` at the first equals sign. */
export function parsePair(text: string): [string, string] {
  const split = text.indexOf('=');
  if (split < 1) throw new UsageError(`expected "key=value", got ${quote(text)}`);
  return [text.slice(0, split), text.slice(split + 1)];
}

/** Gives all the values without a key, and null for a key that is not there. */
export function pick(values: Record<string, unknown>, key: string | undefined): unknown {
  return withSortedKeys(key ? (own(values, key) ?? null) : values);
}
