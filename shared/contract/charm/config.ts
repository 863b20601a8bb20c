import type { CharmOption, ConfigValue, ConfigValues } from '../api/schemas/charm.ts';
import { WispError } from '../errors.ts';
import { formatBytes, LIMITS } from '../limits.ts';
import { own } from '../lists.ts';
import { cut } from '../text/cut.ts';
import { isRounded, jsonBytes } from '../text/exact-json.ts';
import { quote } from '../text/words.ts';
import { parseSecretUri } from '../values/secret-uri.ts';

type Options = Record<string, CharmOption>;

const INTEGER = /^[+-]?\d+$/;
const FLOAT = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const TRUE = /^(?:true|t|yes|y|on|1)$/i;
const FALSE = /^(?:false|f|no|n|off|0)$/i;

export function findOption(options: Options, name: string): CharmOption {
  const option = own(options, name);
  if (option) return option;
  const known = Object.keys(options).sort();
  const hint =
    known.length > 0 ? `The options are: ${known.slice(0, 50).join(', ')}.` : 'There are no options.';
  throw new WispError('invalid-request', `unknown option ${quote(name)}`, hint);
}

/** Gives the value as its option's type. Text is read as that type, as it is on a command line. */
export function coerceOption(name: string, type: CharmOption['type'], value: ConfigValue): ConfigValue {
  const coerced = coerce(type, value);
  if (coerced !== undefined) return coerced;
  if (type === 'secret') {
    // The error leaves the value out, since it may be the password itself.
    const hint = 'Store the value with "wisp add-secret", run "wisp grant-secret", and give the URI here.';
    throw new WispError('invalid-request', `option ${quote(name)} expected a secret URI`, hint);
  }
  const given = typeof value === 'string' ? quote(value) : cut(String(value), 200, '...');
  const cause = `option ${quote(name)} expected ${type}, got ${given}`;
  if (type !== 'int' || !INTEGER.test(String(value))) throw new WispError('invalid-request', cause);
  const why = isRounded(value)
    ? 'was given as a float, and may have been rounded'
    : 'does not fit in 64 bits';
  throw new WispError('invalid-request', `${cause}, which ${why}`);
}

/** Juju's `int` is signed, and has 64 bits. */
function toInteger(digits: string): number | bigint | undefined {
  const number = Number(digits);
  if (Number.isSafeInteger(number)) return number;
  const whole = Number.isFinite(number) ? BigInt(digits) : undefined;
  return whole && BigInt.asIntN(64, whole) === whole ? whole : undefined;
}

function coerce(type: CharmOption['type'], value: ConfigValue): ConfigValue | undefined {
  const text = String(value);
  switch (type) {
    case 'string':
      return typeof value === 'string' ? value : undefined;
    case 'secret':
      return value === '' || (text.startsWith('secret:') && parseSecretUri(text)) ? value : undefined;
    case 'int':
      return INTEGER.test(text) && !isRounded(value) ? toInteger(text) : undefined;
    case 'float':
      return FLOAT.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined;
    case 'boolean':
      if (typeof value === 'number') return undefined;
      if (TRUE.test(text)) return true;
      return FALSE.test(text) ? false : undefined;
  }
}

/** Gives the values that are set after a change, or throws and names the first fault. */
export function changeConfig(
  options: Options,
  current: ConfigValues,
  set: ConfigValues,
  reset: string[] = [],
): ConfigValues {
  const values = new Map(Object.entries(current));
  for (const name of reset) {
    findOption(options, name);
    if (Object.hasOwn(set, name)) {
      throw new WispError('invalid-request', `option ${quote(name)} is both set and reset`);
    }
    values.delete(name);
  }
  for (const [name, value] of Object.entries(set)) {
    values.set(name, coerceOption(name, findOption(options, name).type, value));
  }
  const changed = Object.fromEntries(values);
  const size = jsonBytes(changed);
  if (size > LIMITS.configBytes) {
    const limit = formatBytes(LIMITS.configBytes);
    throw new WispError('too-large', `the config would be ${formatBytes(size)}, over the limit of ${limit}`);
  }
  return changed;
}

/** Converts config values to a new charm's types, and drops those that the charm cannot take. */
export function carryConfig(options: Options, values: ConfigValues): ConfigValues {
  const carried = Object.entries(values).flatMap(([name, value]) => {
    const type = own(options, name)?.type;
    const converted = type && coerce(type, type === 'string' ? String(value) : value);
    return converted === undefined ? [] : [[name, converted] as const];
  });
  return Object.fromEntries(carried);
}

/** The values that a charm sees: those that are set, over the defaults. */
export function effectiveConfig(options: Options, values: ConfigValues): ConfigValues {
  const defaults = Object.entries(options).flatMap(([name, option]) =>
    option.default === undefined ? [] : [[name, option.default] as const],
  );
  // Wisp 0.1.0 stored a float past 2^53 without an exponent, and so it is read as an integer.
  const typed = Object.entries({ ...Object.fromEntries(defaults), ...values }).map(([name, value]) => [
    name,
    typeof value === 'bigint' && own(options, name)?.type === 'float' ? Number(value) : value,
  ]);
  return Object.fromEntries(typed);
}
