// Tables are read and written as Latin-1, so that other people's lines keep their bytes whatever their encoding.

import { readFile, realpath, stat } from 'node:fs/promises';
import { HOST } from '../host-paths.ts';
import { ensureFile, exists, ifMissing, runForFault } from './files.ts';

const FSTAB = '/etc/fstab';
/** `nofail` lets the host boot without the storage, but alone it would let services start before that is mounted. */
const AT_BOOT = 'nofail,x-systemd.before=local-fs.target';

/** These two fields tell an entry from all others, even after an administrator has changed its options. */
interface EntryKey {
  source: string;
  target: string;
}

interface FstabEntry extends EntryKey {
  type: string;
  options: string;
}

/** Throws if the table mounts something else at the entry's target. */
export function withEntry(table: string, entry: FstabEntry): string {
  const { source, target, type, options } = entry;
  const present = table.split('\n').flatMap((line) => keyOf(line) ?? []);
  const rival = present.find((other) => other.target === target && other.source !== source);
  if (rival) throw new Error(`${FSTAB} already mounts ${rival.source} there`);
  if (present.some((other) => other.target === target)) return table;
  const checkOrder = source.startsWith('UUID=') ? 2 : 0;
  const line = [escapeField(source), escapeField(target), type, `${options},${AT_BOOT}`, 0, checkOrder];
  return `${table}${table === '' || table.endsWith('\n') ? '' : '\n'}${line.join(' ')}\n`;
}

export function withoutEntry(table: string, { source, target }: EntryKey): string {
  const isOther = (key: EntryKey | undefined): boolean => key?.source !== source || key.target !== target;
  return table
    .split(/(?<=\n)/)
    .filter((line) => isOther(keyOf(line)))
    .join('');
}

/** Does nothing on a host that has neither the file nor systemd, since nothing there would read it. */
export async function editFstab(edit: (table: string) => string): Promise<void> {
  const hasSystemd = await exists(HOST.systemd);
  const path = (await realpath(FSTAB).catch(ifMissing)) ?? FSTAB;
  const table = (await readFile(path, 'latin1').catch(ifMissing)) ?? (hasSystemd ? '' : undefined);
  if (table === undefined) return;
  const edited = edit(table);
  if (edited === table) return;
  await ensureFile(path, Buffer.from(edited, 'latin1'), (await stat(path).catch(ifMissing))?.mode ?? 0o644);
  // Otherwise systemd keeps its unit for a removed entry, and mounts that again. The next boot mends a failure here.
  if (hasSystemd) await runForFault('systemctl', 'daemon-reload');
}

/** Reads a field of fstab(5), or of the kernel's table of mounts. */
export function unescapeField(field: string): string {
  const bytes = field.replace(/\\([0-3][0-7]{2})/g, (_, code) =>
    String.fromCharCode(Number.parseInt(code, 8)),
  );
  return Buffer.from(bytes, 'latin1').toString();
}

function escapeField(text: string): string {
  const octal = (character: string): string => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return Buffer.from(text)
    .toString('latin1')
    .replace(/[ \t\n\\]/g, octal);
}

function keyOf(line: string): EntryKey | undefined {
  const [source, target] = line.match(/[^ \t\r\n]+/g) ?? [];
  if (source === undefined || target === undefined || source.startsWith('#')) return undefined;
  return { source: unescapeField(source), target: unescapeField(target).replace(/(?<=.)\/+$/, '') };
}
