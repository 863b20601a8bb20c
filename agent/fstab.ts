/** Gives the table with `entry` in place of whatever it mounted at `location`. Every other line stays as it is. */
export function withEntry(table: string, location: string, entry: string | undefined): string {
  const lines = table === '' ? [] : table.replace(/\n$/, '').split('\n');
  const others = lines.filter((line) => mountPointOf(line) !== location);
  return [...others, ...(entry ? [entry] : [])].map((line) => `${line}\n`).join('');
}

function mountPointOf(line: string): string | undefined {
  const [source, mountPoint] = line.match(/[^ \t]+/g) ?? [];
  return source?.startsWith('#') ? undefined : mountPoint?.replace(/\/$/, '');
}
