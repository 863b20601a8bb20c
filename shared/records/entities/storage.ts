import { ModelCollection } from '../../kernel/store/collection.ts';
import type { Removal } from './removal.ts';

export interface Storage {
  /** Such as `data/0`. */
  id: string;
  resource: string;
  sizeMib?: number | undefined;
  /** The unit that the storage is attached to. `since` is when it was last attached or detached. */
  unit?: string | undefined;
  since: number;
  /** Set once a charm has used the disk, which must then never be formatted again. */
  used?: boolean;
  removal?: Removal;
}

export const storages = new ModelCollection<Storage>('model', 'storage');

export function storageNameOf(id: string): string {
  return id.slice(0, id.indexOf('/'));
}
