// Changes a charm's directory in place, because hooks keep their state there and daemons may run from it.
// These walks enter only real directories, so a link that a hook made never leads them elsewhere.
import { lstat, readdir, rename, rm, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ifMissing, makePrivateDirectory, removeTree, withParents } from '../shared/contract/host/files.ts';

/** Moves all that `from` holds into `to`. What is there already is replaced or kept, as asked. */
export async function moveInto(from: string, to: string, existing: 'replace' | 'keep'): Promise<void> {
  for (const entry of await readdir(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    const present = await lstat(target).catch(ifMissing);
    if (entry.isDirectory() && present?.isDirectory()) {
      await moveInto(source, target, existing);
    } else if (!present || existing === 'replace') {
      if (present && (entry.isDirectory() || present.isDirectory())) await removeTree(target);
      await rename(source, target);
    }
  }
}

/** Moves to `aside` whatever is at the file's path, or is not a directory where the path needs one. */
export async function setAside(root: string, file: string, aside: string): Promise<void> {
  for (const path of withParents([file])) {
    const present = await lstat(join(root, path)).catch(ifMissing);
    if (!present) return;
    const isParent = path !== file && present.isDirectory();
    const earlier = await lstat(join(aside, path)).catch(ifMissing);
    if (!isParent || !earlier?.isDirectory()) await removeTree(join(aside, path));
    if (isParent) continue;
    await makePrivateDirectory(dirname(join(aside, path)));
    return rename(join(root, path), join(aside, path));
  }
}

/** Deletes what only `previous` lists. A directory stays while it holds something that a hook wrote. */
export async function removeDropped(
  root: string,
  previous: Set<string>,
  next: Set<string>,
  folder = '',
): Promise<void> {
  for (const entry of await readdir(join(root, folder), { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (!previous.has(path)) continue;
    if (entry.isDirectory()) await removeDropped(root, previous, next, path);
    if (next.has(path)) continue;
    if (!entry.isDirectory()) await rm(join(root, path));
    else if ((await readdir(join(root, path))).length === 0) await rmdir(join(root, path));
  }
}
