import { ModelCollection } from '../../kernel/store/collection.ts';
import type { Removal } from './removal.ts';

export interface Storage {
  /** Such as `data/0`. */
  id: string;
  resource: string;
  sizeMib?: number | undefined;
  /** The unit that has it, and since when it has or has had none. */
  unit?: string | undefined;
  since: number;
  /** Set on a disk once a charm has had it. */
  used?: boolean;
  removal?: Removal;
}

export const storages = new ModelCollection<Storage>('model', 'storage');

export function storageNameOf(id: string): string {
  return id.slice(0, id.indexOf('/'));
}
