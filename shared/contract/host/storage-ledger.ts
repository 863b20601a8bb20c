// An agent writes down what it does to its machine for storage, before it does it. So it can be undone with no hook
// and no controller: after a forced removal, by an uninstall, or by `release-host`.

import { chmod, mkdir, readFile, rm, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { type AttachedStorage, attachedStorage } from '../api/schemas/storage.ts';
import { parseJson } from '../text/json.ts';
import { isWithin } from '../values/mount-point.ts';
import { ensureFile, exists, ifMissing, removeForGood } from './files.ts';
import { editFstab, withoutEntry } from './fstab.ts';
import { loopDevicesOf, type Mount, mountAt, removeUnmounted, unmount } from './mounts.ts';
import { runTool } from './run-tool.ts';

const ledgerEntry = z.object({
  storage: attachedStorage,
  /** Where the agent mounts it: its location with no links. */
  target: z.string().optional(),
  /** Its first field in fstab. */
  fstabSource: z.string().optional(),
  /** Tells its mount from another at the same target. See `identityOf`. */
  identity: z.string().optional(),
});
export type LedgerEntry = z.infer<typeof ledgerEntry>;

const ledgerFile = z.object({
  entries: z.array(ledgerEntry),
  /** The directories that were made to hold mount points. */
  made: z.array(z.string()),
});

export function identityOf({ root, source }: Mount): string {
  // The kernel marks a bind whose directory has been deleted.
  return root === '/' ? source : root.replace(/\/\/deleted$/, '');
}

export class StorageLedger {
  readonly #directory: string;
  readonly #content: z.infer<typeof ledgerFile>;

  private constructor(directory: string, text: string | undefined) {
    this.#directory = directory;
    this.#content = ledgerFile.safeParse(parseJson(text)).data ?? { entries: [], made: [] };
  }

  /** Reads the ledger in a machine's directory. */
  static async open(directory: string): Promise<StorageLedger> {
    return new StorageLedger(directory, await readFile(ledgerPath(directory), 'utf8').catch(ifMissing));
  }

  get entries(): LedgerEntry[] {
    return [...this.#content.entries];
  }

  /** The directory of `rootfs` storage, or the file of `loop` storage. */
  dataPath({ id }: AttachedStorage): string {
    return join(this.#directory, 'storage', id.replace('/', '-'));
  }

  /** Gives the storage's entry. Call `save` after any change to it. */
  async enter(storage: AttachedStorage): Promise<LedgerEntry> {
    const known = this.#content.entries.find((entry) => entry.storage.id === storage.id);
    const entry = Object.assign(known ?? {}, { storage });
    if (!known) this.#content.entries.push(entry);
    await this.save();
    return entry;
  }

  async save(): Promise<void> {
    const path = ledgerPath(this.#directory);
    if (this.#content.entries.length > 0) await ensureFile(path, JSON.stringify(this.#content));
    else await removeForGood(path);
  }

  /** Makes a directory and its missing parents, which any user of the machine may enter. */
  async makeDirectory(path: string): Promise<void> {
    if (await exists(path)) return;
    await this.makeDirectory(dirname(path));
    if (!this.#content.made.includes(path)) this.#content.made.push(path);
    await this.save();
    await mkdir(path, { recursive: true });
    await chmod(path, 0o755);
  }

  /** Keeps the data, unless that is in memory. */
  async unmount(entry: LedgerEntry): Promise<void> {
    const { target, fstabSource: source, identity } = entry;
    if (target === undefined) return;
    if (source !== undefined) await editFstab((table) => withoutEntry(table, { source, target }));
    const mount = await mountAt(target);
    if (mount && identityOf(mount) === identity) {
      // A disk that has vanished cannot be synced, and must be unmounted all the same.
      await runTool('sync', '--file-system', target).catch(() => {});
      await unmount(target);
    }
    Object.assign(entry, { target: undefined, fstabSource: undefined, identity: undefined });
    await this.save();
  }

  /** Undoes all that was done for the storage. That deletes the data of `rootfs` and `loop` storage, and no other. */
  async remove(entry: LedgerEntry): Promise<void> {
    const { storage } = entry;
    const data = this.dataPath(storage);
    await this.unmount(entry);
    if (storage.kind === 'block' && storage.source?.type === 'loop') {
      await rm(storage.location, { force: true });
      // A machine without `losetup` has attached no file.
      for (const device of (await loopDevicesOf(data).catch(ifMissing)) ?? [])
        await runTool('losetup', '--detach', device);
    }
    await removeUnmounted(data);
    this.#content.entries = this.#content.entries.filter((other) => other !== entry);
    await this.#removeEmptyDirectories();
    await this.save();
  }

  async #removeEmptyDirectories(): Promise<void> {
    const { entries, made } = this.#content;
    const isNeeded = (path: string): boolean =>
      entries.some(({ storage }) => isWithin(storage.location, path));
    const deepestFirst = made
      .filter((path) => !isNeeded(path))
      .sort()
      .reverse();
    // One that holds something else by now stays, and is no longer the agent's.
    for (const path of deepestFirst) await rmdir(path).catch(() => {});
    this.#content.made = made.filter(isNeeded);
  }
}

function ledgerPath(directory: string): string {
  return join(directory, 'storage.json');
}
