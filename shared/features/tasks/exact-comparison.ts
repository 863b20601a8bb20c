// An action's integer parameter above 2^53 is a bigint, which Ajv cannot validate.

import { isDeepStrictEqual } from 'node:util';
import type { SchemaValidateFunction } from 'ajv';
import type Ajv from 'ajv-draft-04';
import type { Values } from '../../contract/api/schemas/task.ts';
import { isMapping } from '../../contract/lists.ts';
import { writeJson } from '../../contract/text/exact-json.ts';
import { withSortedKeys } from '../../contract/text/order.ts';

type Numeric = number | bigint;

/** The keywords that compare values. Each says what is wrong, if anything is. */
const COMPARISONS = {
  minimum: (value: Numeric, { minimum, exclusiveMinimum: open }: Rules) =>
    (open ? value <= minimum : value < minimum) && `must be ${open ? '>' : '>='} ${minimum}`,
  maximum: (value: Numeric, { maximum, exclusiveMaximum: open }: Rules) =>
    (open ? value >= maximum : value > maximum) && `must be ${open ? '<' : '<='} ${maximum}`,
  multipleOf: (value: Numeric, { multipleOf }: Rules) =>
    !isMultiple(value, multipleOf) && `must be multiple of ${multipleOf}`,
  enum: (value: unknown, rules: Rules) =>
    !rules.enum.some((each) => isDeepStrictEqual(each, value)) && `must be one of ${writeJson(rules.enum)}`,
  const: (value: unknown, rules: Rules) =>
    !isDeepStrictEqual(rules.const, value) && `must be ${writeJson(rules.const)}`,
  uniqueItems: (items: unknown[], { uniqueItems }: Rules) =>
    uniqueItems &&
    new Set(items.map((item) => writeJson(withSortedKeys(item)))).size < items.length &&
    'must NOT have duplicate items',
};

type Rules = Record<'minimum' | 'maximum' | 'multipleOf', Numeric> &
  Record<'exclusiveMinimum' | 'exclusiveMaximum' | 'uniqueItems', boolean> & {
    enum: unknown[];
    const: unknown;
  };

/**
 * Gives a function that copies a schema or its data with every bigint rounded, so that Ajv can check their types.
 * The keywords that compare values are replaced by ones that look at the originals.
 */
export function compareExactly(ajv: Ajv.default): (values: Values) => Values {
  const originals = new WeakMap<object, object>();
  const rounded = (value: unknown): unknown => {
    if (typeof value === 'bigint') return Number(value);
    if (!isMapping(value) && !Array.isArray(value)) return value;
    const copy = Array.isArray(value)
      ? value.map(rounded)
      : Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, rounded(inner)]));
    originals.set(copy, value);
    return copy;
  };
  for (const [keyword, compare] of Object.entries(COMPARISONS)) {
    const validate: SchemaValidateFunction = (_, data, rules, place) => {
      const parent = originals.get(place?.parentData ?? {});
      const value = parent ? Object(parent)[place?.parentDataProperty ?? ''] : (originals.get(data) ?? data);
      const message = compare(value as never, originals.get(rules ?? {}) as Rules);
      validate.errors = message ? [{ keyword, message, params: {} }] : [];
      return !message;
    };
    const { type, schemaType } = Object(ajv.getKeyword(keyword));
    ajv.removeKeyword(keyword).addKeyword({ keyword, type, schemaType, validate });
  }
  return (values) => rounded(values) as Values;
}

function isMultiple(value: Numeric, step: Numeric): boolean {
  const areWhole = [value, step].every((each) => Number.isInteger(Number(each)));
  return areWhole && step
    ? BigInt(value) % BigInt(step) === 0n
    : Number.isInteger(Number(value) / Number(step));
}
