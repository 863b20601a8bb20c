import { formatBytes, LIMITS } from '../../shared/contract/limits.ts';
import { decodeBytes, encodeBytes, isText } from '../../shared/contract/text/bytes.ts';
import { cut } from '../../shared/contract/text/cut.ts';
import { jsonBytes } from '../../shared/contract/text/exact-json.ts';
import type { SecretMask } from '../printing/mask.ts';

const LIMIT = LIMITS.taskOutputBytes;
const NOTICE = `\n[output cut at the limit of ${formatBytes(LIMIT)}]\n`;

/** The start of a task's stream, with a last line that says so when there was more. */
export class Capture {
  readonly #chunks: Buffer[] = [];
  #size = 0;

  add(chunk: Buffer): void {
    // Reads to twice the limit, so that a character or a secret that straddles the limit is seen whole.
    if (this.#size > 2 * LIMIT) return;
    this.#chunks.push(Buffer.from(chunk));
    this.#size += chunk.length;
  }

  /** As in Juju, output that is not UTF-8 is given in base64. */
  read(mask?: SecretMask): { text: string; encoding?: 'base64' } {
    const printed = decodeBytes(Buffer.concat(this.#chunks));
    const isWhole = this.#size <= LIMIT;
    const start = mask ? mask.apply(printed, isWhole ? Infinity : LIMIT) : printed;
    const text = fit(start, isWhole, (each) => each);
    if (isText(text)) return { text };
    return { text: fit(start, isWhole, (each) => encodeBytes(each).toString('base64')), encoding: 'base64' };
  }
}

/** The limit is on JSON, where one character takes up to six bytes. */
function fit(start: string, isWhole: boolean, encode: (text: string) => string): string {
  let length = Math.min(start.length, LIMIT);
  let text = encode(isWhole ? start : cut(start, length) + NOTICE);
  for (let size = jsonBytes(text); size > LIMIT; size = jsonBytes(text)) {
    length -= Math.ceil((size - LIMIT) / 6);
    text = encode(cut(start, length) + NOTICE);
  }
  return text;
}
