// Text that may hold bytes which are not UTF-8. As in Python's "surrogateescape", such a byte is carried as a lone
// surrogate from U+DC80 to U+DCFF, so that it can be kept, shown or refused, and is never taken for U+FFFD.
import { isUtf8 } from 'node:buffer';

const SEQUENCE_OR_BYTE =
  /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;
const CARRIED_BYTE = /([\udc80-\udcff])/gu;
const FIRST_CARRIER = 0xdc00;

export function decodeBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString('latin1').replace(SEQUENCE_OR_BYTE, (match) => {
    const sequence = Buffer.from(match, 'latin1');
    if (isUtf8(sequence)) return sequence.toString();
    return String.fromCharCode(...[...sequence].map((byte) => FIRST_CARRIER + byte));
  });
}

export function encodeBytes(text: string): Buffer {
  const parts = text.split(CARRIED_BYTE);
  return Buffer.concat(parts.map((part, index) => (index % 2 ? Buffer.of(byteOf(part)) : Buffer.from(part))));
}

/** Writes each byte that is not UTF-8 as `\xff`, for a message that people read. */
export function showBytes(text: string): string {
  return text.replace(CARRIED_BYTE, (carrier) => `\\x${byteOf(carrier).toString(16)}`);
}

/** False if the text carries a byte that is not UTF-8, or has any other lone surrogate. */
export function isText(text: string): boolean {
  return !/\p{Surrogate}/u.test(text);
}

/** Whether a word looks like a secret's `key=value`, the only argument that may hold bytes which are not UTF-8. */
export function isContentPair(word: string): boolean {
  return /^[a-z][a-z0-9-]*=/.test(word);
}

/** Says which word of a command line is not text, without quoting a value, which may be a password. */
export function describeNonText(words: string[], index: number): string {
  const [, key] = /^([^=\p{Surrogate}]{1,100})=/u.exec(words[index] ?? '') ?? [];
  const [flag] = /^--?[a-z][a-z-]*$/.exec(words[index - 1] ?? '') ?? [];
  const place = flag ? `the argument after ${flag}` : `argument ${index + 1}`;
  return `${key ? `the value of ${JSON.stringify(key)}` : place} is not UTF-8 text`;
}

function byteOf(carrier: string): number {
  return carrier.charCodeAt(0) - FIRST_CARRIER;
}
