import { posix } from 'node:path';
import { WispError } from '../errors.ts';
import { formatBytes, LIMITS } from '../limits.ts';
import { quote } from '../text/words.ts';

export interface CharmEntry {
  /** Relative to the charm's directory, with no `.`, `..` or trailing slash. */
  path: string;
  kind: 'file' | 'directory' | 'link';
  /** The permission bits alone. */
  mode: number;
  size: number;
  /** Where a link points. */
  target?: string;
}

/** As many as Linux follows. */
const MOST_LINKS_FOLLOWED = 40;
export const LONGEST_PATH = 4096;

/** The files of a charm. Once checked, nothing in it leads out of the charm's directory. */
export class CharmLayout<Entry extends CharmEntry = CharmEntry> {
  readonly #entries = new Map<string, Entry>();
  #bytes = 0;

  get entries(): Entry[] {
    return [...this.#entries.values()];
  }

  add(entry: Entry): void {
    if (this.#entries.has(entry.path)) refuse(`${quote(entry.path)} appears twice`);
    if (entry.path.length > LONGEST_PATH || /[\0\\]/.test(entry.path)) {
      refuse(`${quote(entry.path)} is not a usable file name`);
    }
    this.#entries.set(entry.path, entry);
    this.#bytes += entry.size;
    checkEntryCount(this.#entries.size);
    if (this.#bytes > LIMITS.unpackedBytes) {
      const limit = formatBytes(LIMITS.unpackedBytes);
      throw new WispError('too-large', `the charm's files are larger than the limit of ${limit} unpacked`);
    }
  }

  /** Call this after the last `add`, since an archive may list its entries in any order. */
  check(): void {
    for (const { path, kind } of this.#entries.values()) {
      for (let parent = posix.dirname(path); parent !== '.'; parent = posix.dirname(parent)) {
        const parentKind = this.#entries.get(parent)?.kind ?? 'directory';
        if (parentKind !== 'directory')
          refuse(`${quote(path)} is inside ${quote(parent)}, which is a ${parentKind}`);
      }
      if (kind === 'link') this.#resolve(path);
    }
  }

  /** Gives what opening this path would reach. */
  find(path: string): Entry | undefined {
    return this.#entries.get(this.#resolve(path));
  }

  /** Also true of a directory that only its entries imply, since archives need not list directories. */
  has(path: string): boolean {
    return this.#entries.has(path) || this.entries.some((entry) => entry.path.startsWith(`${path}/`));
  }

  /**
   * Resolves a path as the kernel does. `..` after a link is the parent of the link's target, which normalizing the
   * text would miss.
   */
  #resolve(path: string): string {
    const ahead = path.split('/').reverse();
    const reached: string[] = [];
    let followed = 0;
    const leaves = (): never => refuse(`the link ${quote(path)} leads out of the charm's directory`);
    for (let part = ahead.pop(); part !== undefined; part = ahead.pop()) {
      if (part === '' || part === '.') continue;
      if (part === '..') {
        if (reached.pop() === undefined) leaves();
        continue;
      }
      const target = this.#entries.get([...reached, part].join('/'))?.target;
      if (target === undefined) {
        reached.push(part);
        continue;
      }
      if (target.startsWith('/')) leaves();
      if (target === '' || target.includes('\0')) refuse(`the link ${quote(path)} has no usable target`);
      if (++followed > MOST_LINKS_FOLLOWED) refuse(`the link ${quote(path)} leads in a circle`);
      ahead.push(...target.split('/').reverse());
    }
    return reached.join('/');
  }
}

export function checkEntryCount(count: number): void {
  if (count <= LIMITS.archiveEntries) return;
  throw new WispError('too-large', `the charm has more than the limit of ${LIMITS.archiveEntries} files`);
}

export function checkArchiveSize(bytes: number): void {
  if (bytes <= LIMITS.archiveBytes) return;
  const limit = formatBytes(LIMITS.archiveBytes);
  throw new WispError('too-large', `the charm's archive is larger than the limit of ${limit}`);
}

export function refuse(cause: string, hint?: string): never {
  throw new WispError('invalid-request', cause, hint);
}
