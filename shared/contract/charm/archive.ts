import { constants } from 'node:fs';
import { chmod, mkdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import pMap from 'p-map';
import yauzl from 'yauzl';
import { messageOf, WispError } from '../errors.ts';
import { quote } from '../text/words.ts';
import { type CharmEntry, CharmLayout, checkEntryCount, LONGEST_PATH, refuse } from './layout.ts';

export interface ArchiveEntry extends CharmEntry {
  stored: yauzl.Entry;
}

const FILES_AT_ONCE = 8;

/** A .charm file whose layout has been checked. The client and the agent both read archives through it. */
export class CharmArchive {
  readonly layout = new CharmLayout<ArchiveEntry>();
  readonly #zip: yauzl.ZipFile;

  private constructor(zip: yauzl.ZipFile) {
    this.#zip = zip;
  }

  static async using<Result>(path: string, use: (archive: CharmArchive) => Promise<Result>): Promise<Result> {
    // Names are decoded here, because many packers write UTF-8 without saying so.
    const zip = await yauzl.openPromise(path, { autoClose: false, decodeStrings: false }).catch(broken);
    try {
      const archive = new CharmArchive(zip);
      await archive.#list().catch(broken);
      return await use(archive);
    } finally {
      zip.close();
    }
  }

  read(entry: ArchiveEntry): Promise<Buffer> {
    return buffer(this.#content(entry));
  }

  /** Reads every file, to find damage and false declared sizes. */
  async verify(): Promise<void> {
    await this.#eachFile(async (entry) => {
      for await (const _ of this.#content(entry));
    });
  }

  /** Fills an empty directory. Links come last, so that nothing can be written through one. */
  async unpack(directory: string): Promise<void> {
    const { entries } = this.layout;
    const folders = entries.map(({ path, kind }) => (kind === 'directory' ? path : dirname(path)));
    for (const folder of new Set(folders)) await mkdir(join(directory, folder), { recursive: true });
    await this.#eachFile((entry) =>
      writeFile(join(directory, entry.path), this.#content(entry), { flag: 'wx', mode: entry.mode }),
    );
    for (const { path, kind, mode, target } of entries) {
      if (target !== undefined) await symlink(target, join(directory, path));
      // A directory stays writable by its owner, or the unit's files could never be deleted.
      else if (kind === 'directory') await chmod(join(directory, path), mode | 0o700);
    }
  }

  /** Visits files in parallel. Even after a failure, it settles only when every visit has ended. */
  async #eachFile(visit: (entry: ArchiveEntry) => Promise<void>): Promise<void> {
    const faults: unknown[] = [];
    const files = this.layout.entries.filter(({ kind }) => kind === 'file');
    const attempt = async (entry: ArchiveEntry): Promise<void> => {
      if (faults.length === 0) await visit(entry).catch((error) => faults.push(error));
    };
    await pMap(files, attempt, { concurrency: FILES_AT_ONCE });
    if (faults.length > 0) throw faults[0];
  }

  async #list(): Promise<void> {
    checkEntryCount(this.#zip.entryCount);
    for await (const stored of this.#zip.eachEntry()) {
      const entry = describeEntry(stored);
      if (entry.path === '') continue;
      if (entry.kind === 'link') {
        if (entry.size > LONGEST_PATH) refuse(`the link ${quote(entry.path)} has no usable target`);
        entry.target = (await this.read(entry)).toString();
      }
      this.layout.add(entry);
    }
    this.layout.check();
  }

  /** Reads one file and verifies its checksum. yauzl enforces the declared size, but leaves checksums to its caller. */
  async *#content({ path, stored }: ArchiveEntry): AsyncGenerator<Buffer> {
    let checksum = 0;
    try {
      for await (const chunk of await this.#zip.openReadStreamPromise(stored)) {
        checksum = crc32(chunk, checksum);
        yield chunk;
      }
    } catch (error) {
      refuse(`the archive is damaged at ${quote(path)} (${messageOf(error)})`);
    }
    if (checksum !== stored.crc32) refuse(`the archive is damaged at ${quote(path)} (wrong checksum)`);
  }
}

const HOOK_PATH = /^(?:dispatch|hooks\/[^/]+)$/;

function describeEntry(stored: yauzl.Entry): ArchiveEntry {
  const name = stored.fileNameRaw.toString().replaceAll('\\', '/');
  const parts = name.split('/').filter((part) => part !== '' && part !== '.');
  if (name.startsWith('/') || parts.includes('..')) {
    refuse(`the entry ${quote(name)} leads out of the charm's directory`);
  }
  if (stored.isEncrypted()) refuse(`the entry ${quote(name)} is encrypted`);
  const unixMode = stored.externalFileAttributes >>> 16;
  const kind = kindOf(name, unixMode & constants.S_IFMT);
  const path = parts.join('/');
  // An archive made on Windows has no modes, and a hook is of no use unless it can run.
  const runnable = kind === 'file' && HOOK_PATH.test(path) ? 0o100 : 0;
  const mode = (unixMode & 0o777 || (kind === 'directory' ? 0o755 : 0o644)) | runnable;
  return { path, kind, mode, size: stored.uncompressedSize, stored };
}

function kindOf(name: string, type: number): CharmEntry['kind'] {
  if (name.endsWith('/') || type === constants.S_IFDIR) return 'directory';
  if (type === constants.S_IFLNK) return 'link';
  if (type === 0 || type === constants.S_IFREG) return 'file';
  return refuse(`${quote(name)} is not a file, a directory or a link`);
}

function broken(error: unknown): never {
  if (error instanceof WispError || (error instanceof Error && 'syscall' in error)) throw error;
  refuse(`the file is not a readable zip archive (${messageOf(error)})`);
}
