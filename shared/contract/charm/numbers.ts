// The numbers among an action's parameters. An integer past 2^53 is a bigint.

import { WispError } from '../errors.ts';
import { own } from '../lists.ts';
import { isRounded } from '../text/exact-json.ts';
import { quote } from '../text/words.ts';

/** Refuses a number that would not reach the charm as it was given. */
export function checkNumbers(schema: unknown, value: unknown, path: string[]): void {
  const { type, items, properties } = Object(schema);
  for (const [key, inner] of typeof value === 'object' ? Object.entries(value ?? {}) : [])
    checkNumbers(Array.isArray(value) ? items : own(Object(properties), key), inner, [...path, key]);
  const fault = faultOf(type, value);
  if (fault) throw new WispError('invalid-request', `parameter ${quote(path.join('.'))} ${fault}`);
}

function faultOf(type: unknown, value: unknown): string | undefined {
  if (type === 'integer' && isRounded(value))
    return 'is a float, which may have been rounded; write its digits';
  // As in Juju's YAML, an integer may be signed or unsigned. JSON may write a large float as one.
  const isTooLarge =
    typeof value === 'bigint'
      ? type !== 'number' && (value < -(2n ** 63n) || value >= 2n ** 64n)
      : typeof value === 'number' && !Number.isFinite(value);
  return isTooLarge ? 'does not fit in 64 bits' : undefined;
}
