import type { PoolAttributes } from '../../contract/api/schemas/storage.ts';
import { ModelCollection } from '../../kernel/store/collection.ts';

export interface StoragePool {
  name: string;
  provider: string;
  attributes: PoolAttributes;
}

/** The pools that users have made. Built-in ones are not stored. */
export const storagePools = new ModelCollection<StoragePool>('data', 'storage-pool');
