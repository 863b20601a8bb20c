// Parsers for arguments and flags. Whatever they refuse is a usage error.
import type * as z from 'zod';
import type { StorageRequest } from '../../shared/contract/api/routes/application.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { poolName, storageName } from '../../shared/contract/names.ts';
import { parseDuration } from '../../shared/contract/text/duration.ts';
import { parseSize } from '../../shared/contract/text/size.ts';
import { hintOf, UsageError } from '../errors.ts';

export type Parser<Value> = (text: string) => Value;

export function valid<Value>(schema: z.ZodType<Value>): Parser<Value> {
  return (text) => {
    const result = schema.safeParse(text);
    if (!result.success) throw new UsageError(result.error.issues[0]?.message ?? result.error.message);
    return result.data;
  };
}

/** For a variadic argument or a flag that may be repeated. */
export function each<Value>(parse: Parser<Value>): (text: string, previous?: Value[]) => Value[] {
  return (text, previous = []) => [...previous, parse(text)];
}

/** For a flag that may be repeated, or given a list with commas. */
export function listOf<Value>(parse: Parser<Value>): (text: string, previous?: Value[]) => Value[] {
  return (text, previous = []) => [...previous, ...text.split(',').map((item) => parse(item.trim()))];
}

export function asUsage<Value>(parse: () => Value): Value {
  try {
    return parse();
  } catch (error) {
    throw new UsageError(messageOf(error), hintOf(error));
  }
}

export function duration(text: string): number {
  return asUsage(() => parseDuration(text));
}

export function wholeNumber(label: string, least: number, most = 1_000_000_000): Parser<number> {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new UsageError(
      `${label} must be a whole number from ${least} to ${most}, not ${JSON.stringify(text)}`,
    );
  };
}

export function oneOf<Choice extends string>(label: string, choices: readonly Choice[]): Parser<Choice> {
  return (text) => {
    const choice = choices.find((candidate) => candidate.toLowerCase() === text.toLowerCase());
    if (choice) return choice;
    throw new UsageError(`${JSON.stringify(text)} is not a valid ${label} (use ${choices.join(', ')})`);
  };
}

/** Matches whole names; `*` stands for any text. */
export function namePattern(text: string): RegExp {
  if (!/^[a-z0-9*][a-z0-9*/-]{0,199}$/.test(text)) {
    throw new UsageError(
      `${JSON.stringify(text)} is not a name or a pattern (such as mysql, mysql/0, 3 or my*)`,
    );
  }
  const [first, ...rest] = text.split(/\*+/);
  const last = rest.length > 0 ? `.*${rest.pop()}` : '';
  // A lookahead keeps its first match. With `.*`, each further star would multiply the time to fail.
  const inner = rest.map((part, index) => `(?=(.*?${part}))\\${index + 1}`);
  return new RegExp(`^${first}${inner.join('')}${last}$`);
}

/** Reads Juju's `NAME[=POOL,COUNT,SIZE]`, whose three fields are optional and come in any order. */
export function storageRequest(text: string): StorageRequest {
  const [name = '', ...directive] = text.split('=');
  const request: StorageRequest = { name: valid(storageName)(name) };
  const fields = directive.length > 0 ? directive.join('=').split(',') : [];
  for (const field of fields.map((each) => each.trim())) {
    // A number with no unit is a count.
    const sizeMib = /\d$/.test(field) ? undefined : parseSize(field);
    if (sizeMib && request.sizeMib === undefined) {
      request.sizeMib = sizeMib;
    } else if (/^\d+$/.test(field) && request.count === undefined) {
      request.count = wholeNumber('a storage count', 0, LIMITS.storagePerUnit)(field);
    } else if (poolName.safeParse(field).success && request.pool === undefined) {
      request.pool = field;
    } else {
      throw new UsageError(
        `${JSON.stringify(field)} is not expected in the storage directive ${JSON.stringify(text)}`,
        'Give at most one pool, one count and one size, such as data=ebs,2,10G.',
      );
    }
  }
  return request;
}
