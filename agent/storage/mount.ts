import { readdir, realpath } from 'node:fs/promises';
import { editFstab, withEntry } from '../../shared/contract/host/fstab.ts';
import { mountAt } from '../../shared/contract/host/mounts.ts';
import { runTool } from '../../shared/contract/host/run-tool.ts';
import {
  identityOf,
  type LedgerEntry,
  type StorageLedger,
} from '../../shared/contract/host/storage-ledger.ts';
import { isSystemPath, overlap } from '../../shared/contract/values/mount-point.ts';
import type { FileSystem } from './sources.ts';

interface MountOptions {
  /** Whether the machine reads fstab when it boots. */
  usesFstab: boolean;
  warn(message: string): void;
}

/** Mounts a file system at its storage's location, unless it is there already. */
export async function mountStorage(
  ledger: StorageLedger,
  entry: LedgerEntry,
  fileSystem: FileSystem,
  { usesFstab, warn }: MountOptions,
): Promise<void> {
  const { id, location } = entry.storage;
  await ledger.makeDirectory(location);
  const target = await realpath(location);
  checkTarget(ledger, entry, target);
  let mount = await mountAt(target);
  const isMounted = mount !== undefined && (await fileSystem.isShownBy(mount));
  if (!isMounted || entry.target !== target) {
    const { source, type, options, atBoot } = await fileSystem.recipe();
    // A volume that was detached and attached again has left a dead mount.
    if (mount && !isMounted) await ledger.unmount(entry);
    const fstabSource = usesFstab ? atBoot : undefined;
    Object.assign(entry, { target, fstabSource });
    await ledger.save();
    if (fstabSource)
      await editFstab((table) => withEntry(table, { source: fstabSource, target, type, options }));
    if (!isMounted) {
      // Juju hides such files too. Moving them could break whatever else uses them.
      if ((await readdir(target)).length > 0) warn(`storage ${id} hides the files that were in ${location}`);
      await runTool('mount', '--types', type, '--options', options, '--source', source, '--target', target);
      mount = await mountAt(target);
    }
  }
  entry.identity = mount && identityOf(mount);
  await ledger.save();
}

/** The controller has checked the location as it is written, but only the machine knows where its links lead. */
function checkTarget(ledger: StorageLedger, entry: LedgerEntry, target: string): void {
  if (target !== entry.storage.location && isSystemPath(target))
    throw new Error(`that leads to ${target}, which belongs to the system`);
  const rival = ledger.entries.find(
    (other) => other !== entry && other.target && overlap(other.target, target),
  );
  if (rival) throw new Error(`that overlaps storage ${rival.storage.id}, at ${rival.target}`);
}
