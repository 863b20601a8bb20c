import { encodeBytes, showBytes } from '../../shared/contract/text/bytes.ts';
import { cut } from '../../shared/contract/text/cut.ts';
import { escapeControls } from '../../shared/contract/text/terminal.ts';
import { FORMATS } from './formats.ts';

const MASK = '[secret]';
/** Shorter values are words such as `admin`, which a log is full of. */
const SHORTEST_MASKED = 8;
/** A long secret is matched by this many leading characters, so that it is masked even when it was truncated. */
const RECOGNISED_BY = 64;

/** Hides the secrets that one run has read or written from what it shows to others. */
export class SecretMask {
  /** Each spelling of a secret (raw, base64, quoted), masked wherever it occurs. */
  readonly #forms = new Set<string>();
  /** The short lines of longer values, which are masked where they are a whole line. */
  readonly #shortLines = new Set<string>();

  /** Learns each form in which a tool can print these values. */
  hide(values: Record<string, string>): void {
    for (const [key, value] of Object.entries(values)) {
      const base64 = encodeBytes(value).toString('base64');
      if (value.trim().length >= SHORTEST_MASKED) this.#hideAnywhere(value, base64);
      else if (value.trim() !== '') this.#hideBesideKey(key, value, base64);
    }
  }

  /** Gives at most `length` of the text, with secrets masked, and with bytes that are not UTF-8 written out. */
  apply(text: string, length: number): string {
    const shown = cut(text, length);
    let [masked, position] = ['', 0];
    for (const [start, end] of this.#find(text, shown.length).sort(([left], [right]) => left - right)) {
      if (start >= position) masked += shown.slice(position, start) + MASK;
      position = Math.max(position, end);
    }
    return cut(showBytes(masked + shown.slice(position)), length);
  }

  #hideAnywhere(value: string, base64: string): void {
    this.#forms.add(base64);
    // A shell joins the words of an unquoted value with single spaces.
    const pieces = [value, value.replace(/[ \t\n]+/g, ' '), ...value.split(/\r?\n/)];
    for (const piece of new Set(pieces.map((each) => each.trim()).filter(Boolean))) {
      if (piece.length < SHORTEST_MASKED) this.#shortLines.add(piece);
      else for (const form of quotedForms(piece)) this.#forms.add(form);
    }
  }

  #hideBesideKey(key: string, value: string, base64: string): void {
    this.#forms.add(FORMATS.yaml({ [key]: value }).trim());
    for (const pair of [{ [key]: value }, { [`${key}#base64`]: base64 }])
      this.#forms.add(FORMATS.json(pair).trim().slice(1, -1));
  }

  /** Where each secret that begins before `limit` starts and ends. They may overlap. */
  #find(text: string, limit: number): [start: number, end: number][] {
    const found: [number, number][] = [];
    const searched = text.slice(0, limit + RECOGNISED_BY);
    for (const form of this.#forms) {
      const opening = form.slice(0, RECOGNISED_BY);
      for (let start = searched.indexOf(opening); start >= 0 && start < limit; ) {
        let end = start;
        for (const character of form) {
          if (!text.startsWith(character, end)) break;
          end += character.length;
        }
        found.push([start, end]);
        start = searched.indexOf(opening, Math.max(end, start + 1));
      }
    }
    if (this.#shortLines.size === 0) return found;
    for (const { 0: line, index } of searched.matchAll(/\S(?:[^\n]*\S)?/g))
      if (index < limit && this.#shortLines.has(line)) found.push([index, index + line.length]);
    return found;
  }
}

/** The text as it is, and as it stands between the quotes of a tool's error, its JSON and its YAML. */
function quotedForms(text: string): string[] {
  const escaped = JSON.stringify(text).slice(1, -1);
  const json = FORMATS.json(text).trim().slice(1, -1);
  return [text, escaped, json, escapeControls(escaped), text.replaceAll("'", "''")];
}
