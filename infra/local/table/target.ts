import db from 'dynalite/db/index.js';
import { ServiceError } from '../service.ts';
import { translate } from './engine.ts';
import { checkedItemBytes, type Item, type StoredTable, storedKey } from './storage.ts';

/** The item that one part of a request is about, once its key has been validated. */
export interface Target {
  table: StoredTable;
  key: string;
  /** What a put stores. */
  item: Item | undefined;
  bytes: number;
}

export function targetOf(table: StoredTable, item: Item | undefined, key: Item = {}): Target {
  const fault = item ? db.validateItem(item, table.description) : db.validateKey(key, table.description);
  if (fault) throw translate(fault);
  const keyed = item ?? key;
  return { table, key: storedKey(table, keyed), item, bytes: checkedItemBytes(keyed) };
}

export function areDistinct(targets: Target[]): boolean {
  return new Set(targets.map(({ table, key }) => table.arn + key)).size === targets.length;
}

export function invalid(message: string): ServiceError {
  return new ServiceError('ValidationException', message);
}
