import stringWidth from 'string-width';
import { escapeLine } from '../../shared/contract/text/terminal.ts';

export type Row = (string | number | undefined)[];

/** Aligns rows under their headings, as Juju does: no borders, and two spaces between columns. */
export function table(headings: string[], rows: Row[]): string[] {
  const cells = [headings, ...rows].map((row) =>
    row.map((cell) => escapeLine(String(cell ?? '')).replaceAll('\t', ' ')),
  );
  const widths = headings.map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, stringWidth(row[column] ?? '')), 0),
  );
  const pad = (cell: string, column: number): string =>
    cell + ' '.repeat((widths[column] ?? 0) - stringWidth(cell));
  return cells.map((row) => row.map(pad).join('  ').trimEnd());
}

/** Joins the sections that have lines, with a blank line between them. */
export function sections(...parts: string[][]): string[] {
  return parts
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));
}

export function indent(lines: string[], prefix = '  '): string[] {
  return lines.map((line) => prefix + line);
}
