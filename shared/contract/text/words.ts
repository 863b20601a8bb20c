import { cut } from './cut.ts';

export function counted(count: number, singular: string, plural = `${singular}s`): string {
  return `${count} ${count === 1 ? singular : plural}`;
}

/** Gives "a, b and c", or "a, b, c and 7 more". */
export function listed(names: string[], most = 5): string {
  const parts = names.length > most ? [...names.slice(0, most), `${names.length - most} more`] : names;
  return parts.length > 1 ? `${parts.slice(0, -1).join(', ')} and ${parts.at(-1)}` : parts.join('');
}

export function isoTime(time: number): string;
export function isoTime(time: number | undefined): string | undefined;
export function isoTime(time: number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString();
}

const LONGEST_QUOTE = 200;

/** Quotes a user's text for a message, and shortens it if it is long. */
export function quote(text = ''): string {
  return JSON.stringify(text.length > LONGEST_QUOTE ? `${cut(text, LONGEST_QUOTE)}...` : text);
}
