import type { HookSnapshot } from '../../shared/contract/api/schemas/hook.ts';
import type { AttachedStorage } from '../../shared/contract/api/schemas/storage.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import { type LedgerEntry, StorageLedger } from '../../shared/contract/host/storage-ledger.ts';
import { deleteVolumes, isInstalled } from '../../shared/contract/host/uninstall.ts';
import { overlap } from '../../shared/contract/values/mount-point.ts';
import { storageFault } from '../../shared/contract/values/storage-fault.ts';
import type { ActivePoll } from '../poller.ts';
import { Turns } from '../waiting.ts';
import { mountStorage } from './mount.ts';
import { openDevice, openFileSystem, type Patience } from './sources.ts';

/** Keeps the storage of a machine's units in place, and takes it away once a poll no longer lists it. */
export class MachineStorage {
  readonly #directory: string;
  readonly #warn: (message: string) => void;
  readonly #turns = new Turns();
  /** By storage id: when a snapshot last listed it, on the monotonic clock. A poll that was sent earlier may lack it. */
  readonly #listedAt = new Map<string, number>();
  #lastFault: string | undefined;

  constructor(directory: string, warn: (message: string) => void) {
    this.#directory = directory;
    this.#warn = warn;
  }

  /** Brings back what a reboot took and no fstab restores, so that every unit's storage precedes any unit's hook. */
  restore(): Promise<void> {
    return this.#withLedger(async (ledger) => {
      for (const { storage, target } of ledger.entries) {
        // A disk's name may by now be another volume's, so only fstab and a fresh snapshot are trusted with it.
        if (storage.disk || (storage.kind === 'filesystem' && target === undefined)) continue;
        await this.#provide(ledger, storage, undefined).catch((error) => this.#warn(messageOf(error)));
      }
    }).catch((error) => this.#warn(`cannot restore storage: ${messageOf(error)}`));
  }

  /** Runs before every hook, so that none writes to a bare mount point. Gives the storage with its devices' paths. */
  async provideFor(hook: HookSnapshot, signal: AbortSignal): Promise<AttachedStorage[]> {
    const provided: AttachedStorage[] = [];
    for (const { id } of hook.storage) this.#listedAt.set(id, performance.now());
    for (const storage of hook.storage) {
      const provide = (patience: Patience): Promise<string> =>
        this.#withLedger((ledger) => this.#provide(ledger, storage, patience));
      // A volume that has vanished must not block a detachment.
      const isLeaving = storage.id === hook.storageId && hook.name.endsWith('-storage-detaching');
      let { location } = storage;
      if (storage.disk || storage.source)
        location = await (isLeaving ? provide(undefined).catch(() => location) : provide(signal));
      provided.push({ ...storage, location });
    }
    return provided;
  }

  /** Runs after the last hook that may use these mount points, and so before the cloud detaches their volumes. */
  async unmountAfter({ unmount }: HookSnapshot): Promise<void> {
    if (!unmount) return;
    await this.#withLedger(async (ledger) => {
      for (const entry of ledger.entries)
        if (unmount.includes(entry.storage.location)) await ledger.unmount(entry);
    });
  }

  /** What cannot be removed is tried again after the next poll. */
  async follow({ units, sentAt, keepInstance }: ActivePoll): Promise<void> {
    if (keepInstance) return;
    const listed = new Set(units.flatMap(({ storage = [] }) => storage));
    const isGone = ({ storage: { id } }: LedgerEntry): boolean =>
      !listed.has(id) && (this.#listedAt.get(id) ?? -Infinity) < sentAt;
    const faults: string[] = [];
    await this.#withLedger(async (ledger) => {
      for (const entry of ledger.entries.filter(isGone)) {
        const { id } = entry.storage;
        await ledger.remove(entry).catch((error) => faults.push(`storage ${id}: ${messageOf(error)}`));
      }
    }).catch((error) => faults.push(`storage: ${messageOf(error)}`));
    if (faults[0] && faults[0] !== this.#lastFault) this.#warn(`cannot clean up after ${faults[0]}`);
    this.#lastFault = faults[0];
  }

  deleteVolume(id: string): Promise<void> {
    return this.#turns.take(undefined, () => deleteVolumes([id], this.#directory));
  }

  /** Ends once no work is under way. */
  settled(): Promise<void> {
    return this.#turns.take(undefined, async () => {});
  }

  async #provide(ledger: StorageLedger, storage: AttachedStorage, patience: Patience): Promise<string> {
    const { kind, location } = storage;
    try {
      await makeWayFor(ledger, storage);
      const entry = await ledger.enter(storage);
      if (kind === 'block') return await openDevice(ledger, storage, patience);
      const fileSystem = await openFileSystem(ledger, storage, patience);
      const options = { usesFstab: isInstalled(this.#directory), warn: this.#warn };
      if (fileSystem) await mountStorage(ledger, entry, fileSystem, options);
      return location;
    } catch (error) {
      throw new Error(storageFault(storage, messageOf(error)));
    }
  }

  #withLedger<Result>(use: (ledger: StorageLedger) => Promise<Result>): Promise<Result> {
    return this.#turns.take(undefined, async () => use(await StorageLedger.open(this.#directory)));
  }
}

/** The controller lets no two locations overlap. So what is in the way has left, though no poll has said so yet. */
async function makeWayFor(ledger: StorageLedger, { id, location }: AttachedStorage): Promise<void> {
  for (const entry of ledger.entries) {
    const { storage: other } = entry;
    if (other.id === id ? other.location !== location : overlap(other.location, location))
      await ledger.unmount(entry);
  }
}
