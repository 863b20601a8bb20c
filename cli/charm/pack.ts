import { constants, createWriteStream, type Stats } from 'node:fs';
import { lstat, readdir, readlink } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import yazl from 'yazl';
import {
  type CharmEntry,
  CharmLayout,
  checkArchiveSize,
  refuse,
} from '../../shared/contract/charm/layout.ts';
import { quote } from '../../shared/contract/text/words.ts';

const LEFT_OUT = new Set(['.git', '.hg', '.svn', '.bzr', '.tox']);
/** Entries have a fixed date and a sorted order, so the same files always give an archive with the same hash. */
const FIXED_TIME = { mtime: new Date(2000, 0, 1), forceDosTimestamp: true };

export async function listDirectory(directory: string): Promise<CharmLayout> {
  const layout = new CharmLayout();
  const walk = async (folder: string): Promise<void> => {
    for (const name of (await readdir(join(directory, folder))).sort()) {
      if (LEFT_OUT.has(name)) continue;
      const path = posix.join(folder, name);
      const stats = await lstat(join(directory, path));
      const kind = kindOf(path, stats);
      const entry: CharmEntry = {
        path,
        kind,
        mode: stats.mode & 0o777,
        size: kind === 'file' ? stats.size : 0,
      };
      if (kind === 'link') entry.target = await readlink(join(directory, path));
      layout.add(entry);
      if (kind === 'directory') await walk(path);
    }
  };
  await walk('');
  layout.check();
  return layout;
}

export async function packDirectory(directory: string, layout: CharmLayout, archive: string): Promise<void> {
  const zip = new yazl.ZipFile();
  const output = zip.outputStream as Readable;
  zip.on('error', (error: Error) => output.destroy(error));
  for (const { path, kind, mode, target } of layout.entries) {
    if (target !== undefined) {
      const options = { ...FIXED_TIME, mode: constants.S_IFLNK | 0o777, compress: false };
      zip.addBuffer(Buffer.from(target), path, options);
    } else if (kind === 'directory') {
      zip.addEmptyDirectory(path, { ...FIXED_TIME, mode: constants.S_IFDIR | mode });
    } else {
      const options = { ...FIXED_TIME, mode: constants.S_IFREG | mode, compressionLevel: 1 };
      zip.addFile(join(directory, path), path, options);
    }
  }
  zip.end();
  await pipeline(output, withinLimit, createWriteStream(archive));
}

async function* withinLimit(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    checkArchiveSize(bytes);
    yield chunk;
  }
}

function kindOf(path: string, stats: Stats): CharmEntry['kind'] {
  if (stats.isDirectory()) return 'directory';
  if (stats.isSymbolicLink()) return 'link';
  return stats.isFile() ? 'file' : refuse(`${quote(path)} is not a file, a directory or a link`);
}
