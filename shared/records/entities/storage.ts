import type { MachineProvider, StorageKind } from '../../contract/api/schemas/storage.ts';
import { ModelCollection } from '../../kernel/store/collection.ts';
import type { Removal } from './removal.ts';

export interface Storage {
  /** Such as `data/0`. */
  id: string;
  /** Absent means `filesystem`. It never changes, so that a block store is never formatted. */
  kind?: StorageKind | undefined;
  pool?: string | undefined;
  /** Its volume. Storage that has none is not persistent: it cannot leave its unit, and goes with it. */
  resource?: string | undefined;
  /** In place of a volume: how the machine's agent makes it. */
  onMachine?: MachineProvider | undefined;
  /** In place of both: why its machine cannot have it. */
  fault?: string | undefined;
  /** Why it is not mounted at the `location` that its unit's charm declares. */
  displaced?: string | undefined;
  sizeMib?: number | undefined;
  /** The unit that the storage is attached to. `since` is when it was last attached or detached. */
  unit?: string | undefined;
  since: number;
  /** Set once a charm has had it. From then on it is never formatted, nor made afresh. */
  used?: boolean;
  removal?: Removal;
}

export const storages = new ModelCollection<Storage>('model', 'storage');

export function isPersistent(storage: Storage): boolean {
  return storage.resource !== undefined;
}

export function kindOfStorage(storage: Storage): StorageKind {
  return storage.kind ?? 'filesystem';
}

export function storageNameOf(id: string): string {
  return id.slice(0, id.indexOf('/'));
}
