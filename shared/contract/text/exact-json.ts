// JSON that keeps 64-bit integers whole: an integer that a number would round is a bigint. The API, the store and
// whatever prints their values go through here. Node 20's own JSON has no way to reach or write a number's digits.
import { isMapping } from '../lists.ts';

/**
 * Every integer past 2^53 has sixteen digits. Text without such a run, which is nearly all, needs only the built-in
 * JSON.
 */
const SIXTEEN_DIGITS = /\d\d\d\d\d\d\d\d\d\d\d\d\d\d\d\d/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const LONG_INTEGER = /^-?\d{16,}$/;

/** Throws what `JSON.parse` throws. */
export function readJson(text: string): unknown {
  const rounded: unknown = JSON.parse(text);
  if (!SIXTEEN_DIGITS.test(text)) return rounded;
  const quoted = text.replace(STRING_OR_NUMBER, (token) => (LONG_INTEGER.test(token) ? `"${token}"` : token));
  return quoted.length === text.length ? rounded : withDigits(rounded, JSON.parse(quoted));
}

/** `quoted` is the same value with its long integers as text. */
function withDigits(value: unknown, quoted: unknown): unknown {
  if (isRounded(value) && typeof quoted === 'string') return BigInt(quoted);
  if (Array.isArray(value)) return value.map((item, index) => withDigits(item, Object(quoted)[index]));
  if (!isMapping(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [key, withDigits(inner, Object(quoted)[key])]),
  );
}

/** A float past 2^53 is written with an exponent, so that it is not read back as an integer. */
export function writeJson(value: unknown): string {
  try {
    const text = JSON.stringify(value);
    if (!SIXTEEN_DIGITS.test(text)) return text;
  } catch (error) {
    // `JSON.stringify` throws a TypeError for a bigint.
    if (!(error instanceof TypeError)) throw error;
  }
  return writeEach(value);
}

function writeEach(value: unknown): string {
  if (typeof value === 'bigint') return String(value);
  if (isRounded(value)) return Number(value).toExponential();
  if (Array.isArray(value)) return `[${value.map((item) => writeEach(item ?? null))}]`;
  if (!isMapping(value) || typeof value.toJSON === 'function') return JSON.stringify(value);
  const entries = Object.entries(value).filter(([, inner]) => inner !== undefined);
  return `{${entries.map(([key, inner]) => `${JSON.stringify(key)}:${writeEach(inner)}`)}}`;
}

/** Whether a number is too large to tell an integer from its neighbours. */
export function isRounded(value: unknown): boolean {
  return Number.isInteger(value) && !Number.isSafeInteger(value);
}

export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(writeJson(value));
}
