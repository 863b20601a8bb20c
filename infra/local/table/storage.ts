import { Readable } from 'node:stream';
import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import db from 'dynalite/db/index.js';
import type { Database, Section } from '../database.ts';
import { ServiceError, Unsupported } from '../service.ts';
import type { Resource } from '../template.ts';

export type Item = Record<string, AttributeValue>;

export interface TableProperties {
  KeySchema: { AttributeName: string }[];
  AttributeDefinitions: object[];
}

export interface StoredTable {
  arn: string;
  description: TableProperties;
  items: Section<Item>;
}

type Callback<Value = void> = (error: unknown, value?: Value) => void;

const MAX_ITEM_BYTES = 400 * 1024;
const PAGE_BYTES = 1024 * 1024;
const READ_AHEAD = 200;
const UNSUPPORTED_PROPERTIES = [
  'GlobalSecondaryIndexes',
  'LocalSecondaryIndexes',
  'StreamSpecification',
  'TimeToLiveSpecification',
];

/**
 * The store that dynalite's operations run on. Its own leaves an iterator open after each query, and has no
 * way to write several items at once.
 */
export class Storage {
  readonly options = { maxItemSize: MAX_ITEM_BYTES };
  private readonly tables = new Map<string, StoredTable>();
  private readonly database: Database;

  constructor(database: Database, tables: Resource<TableProperties>[]) {
    this.database = database;
    for (const { name, arn, logicalId, properties } of tables) {
      const lacking = UNSUPPORTED_PROPERTIES.find((property) => property in properties);
      if (lacking) throw new Unsupported(lacking);
      this.tables.set(name, { arn, description: properties, items: database.section(`table-${logicalId}`) });
    }
  }

  table(name: string | undefined): StoredTable {
    const table = this.tables.get(name ?? '');
    if (!table) throw new ServiceError('ResourceNotFoundException', 'Requested resource not found');
    return table;
  }

  /** One record of the database's log, so that neither a reader nor a crash can see part of it. */
  writeAtomically(writes: { table: StoredTable; key: string; item: Item | undefined }[]): Promise<void> {
    return this.database.write(writes.map(({ table, key, item }) => table.items.entry(key, item)));
  }

  /** See `Database.whenSettled`. Writes to other items go on meanwhile, and share their syncs. */
  whenSettled<Result>(
    targets: { table: StoredTable; key: string }[],
    decide: () => Promise<Result>,
  ): Promise<Result> {
    const keys = targets.map(({ table, key }) => table.items.entry(key, undefined).key);
    return this.database.whenSettled(keys, decide);
  }

  getTable(name: string, done: Callback<TableProperties>): void {
    done(null, this.table(name).description);
  }

  getItemDb(name: string): object {
    const table = this.table(name);
    return {
      // A point read is far quicker than the trip to a worker thread and back.
      get: (key: string, done: Callback<Item>) =>
        settle(
          Promise.resolve().then(() => table.items.read.getSync(key)),
          done,
        ),
      createValueStream: (range: object) => Readable.from(onePage(table, range)),
    };
  }
}

/** A fault in the callback goes back to it, as nothing else would report it to the caller. */
function settle<Value>(promise: Promise<Value | undefined>, done: Callback<Value>): void {
  promise.then((value) => done(null, value)).catch(done);
}

/** dynalite drains whatever it is given, so this stops once it has enough for a page. */
async function* onePage({ items, description }: StoredTable, range: object): AsyncGenerator<Item> {
  const rangeKey = description.KeySchema[1]?.AttributeName;
  const iterator = items.read.values(range);
  try {
    for (let bytes = 0; bytes < PAGE_BYTES; ) {
      const batch = await iterator.nextv(READ_AHEAD);
      if (batch.length === 0) return;
      for (const item of batch) bytes += db.itemSize(item, true, true, rangeKey);
      yield* batch;
    }
  } finally {
    await iterator.close();
  }
}

const PARTITIONS_KEPT = 1000;
const partitionPrefixes = new Map<string, string>();

/** dynalite's key for an item, without its hashing the same partition for each one. */
export function storedKey({ description }: StoredTable, item: Item): string {
  const [hash, range] = description.KeySchema;
  const partition = hash && item[hash.AttributeName]?.S;
  const sort = range && item[range.AttributeName];
  if (!partition || !sort) return db.createKey(item, description);
  if (partitionPrefixes.size >= PARTITIONS_KEPT) partitionPrefixes.clear();
  const prefix = partitionPrefixes.get(partition) ?? db.createKey(item, description, [hash]);
  partitionPrefixes.set(partition, prefix);
  return `${prefix}${db.toRangeStr(sort)}/`;
}

/** dynalite measures text in UTF-16 units, where DynamoDB counts UTF-8 bytes. */
export function checkedItemBytes(item: Item): number {
  const texts = Object.values(item).map((value) => value?.S ?? JSON.stringify(value));
  const text = texts.join('') + Object.keys(item).join('');
  const bytes = db.itemSize(item) + Buffer.byteLength(text) - text.length;
  if (bytes > MAX_ITEM_BYTES) {
    throw new ServiceError('ValidationException', 'Item size has exceeded the maximum allowed size');
  }
  return bytes;
}
