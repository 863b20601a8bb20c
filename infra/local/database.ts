import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ClassicLevel } from 'classic-level';
import { hasCode, messageOf, WispError } from '../../shared/contract/errors.ts';
import { syncDirectory } from '../../shared/contract/host/files.ts';
import { SECOND } from '../../shared/contract/text/duration.ts';
import { hostPid } from './control.ts';

type Level = ClassicLevel<string, string>;
type Sublevel<Value> = ReturnType<typeof sublevelOf<Value>>;

/** A key with its section's prefix, and its new value as JSON. No value deletes it. */
export interface Entry {
  key: string;
  json: string | undefined;
}

/** A named part of the database, whose values are JSON. Reads see only what has reached the disk. */
export interface Section<Value> {
  read: Pick<Sublevel<Value>, 'get' | 'getSync' | 'has' | 'values' | 'iterator'>;
  entry(key: string, value: Value | undefined): Entry;
  put(key: string, value: Value): Promise<void>;
  delete(key: string): Promise<void>;
}

/** Writes that share one sync. */
interface Group {
  entries: Entry[];
  synced: Promise<void>;
}

/** How long a host that was just killed may take to let go of its lock. */
const LOCK_RELEASE_TIME = 2 * SECOND;

/** Holds the table, the bucket's index, executions and schedules. */
export class Database {
  readonly #level: Level;
  readonly #sublevels: { open(): Promise<void> }[] = [];
  readonly #unsynced = new Map<string, Group>();
  #gathering: Group | undefined;
  #lastGroupEnded: Promise<unknown> = Promise.resolve();
  #failure: string | undefined;

  private constructor(level: Level) {
    this.#level = level;
  }

  /** The database's file lock dies with its process, so it is also the lock on the whole directory. */
  static async open(directory: string): Promise<Database> {
    const level = new ClassicLevel(join(directory, 'database'));
    const deadline = Date.now() + LOCK_RELEASE_TIME;
    while (!(await tryOpen(level))) {
      if (Date.now() > deadline || (await hostPid(directory)) !== undefined) {
        throw new WispError('refused', `a controller is already running on ${directory}`);
      }
      await sleep(20);
    }
    await syncDirectory(directory);
    return new Database(level);
  }

  /**
   * Why every write is refused until `reopen`. A failed write leaves a torn record in LevelDB's log. LevelDB
   * would go on to accept writes, and drop them all when it next opens.
   */
  get failure(): string | undefined {
    return this.#failure;
  }

  section<Value>(name: string): Section<Value> {
    const read = sublevelOf<Value>(this.#level, name);
    this.#sublevels.push(read);
    const entry = (key: string, value: Value | undefined): Entry => ({
      key: read.prefix + key,
      json: JSON.stringify(value),
    });
    return {
      read,
      entry,
      put: (key, value) => this.write([entry(key, value)]),
      delete: (key) => this.write([entry(key, undefined)]),
    };
  }

  /** Stores all of the entries or none, and resolves once they are on disk. Writes that wait together share a sync. */
  write(entries: Entry[]): Promise<void> {
    if (entries.length === 0) return Promise.resolve();
    this.#gathering ??= this.#nextGroup();
    for (const entry of entries) {
      this.#gathering.entries.push(entry);
      this.#unsynced.set(entry.key, this.#gathering);
    }
    return this.#gathering.synced;
  }

  /** Calls `decide` when no write to these keys is under way. What it reads of them holds for a write that it starts at once. */
  async whenSettled<Result>(keys: string[], decide: () => Promise<Result>): Promise<Result> {
    for (;;) {
      const unsynced = keys.find((key) => this.#unsynced.has(key));
      if (unsynced === undefined) return decide();
      await this.#unsynced.get(unsynced)?.synced.catch(() => {});
    }
  }

  /** Opening mends the log. It takes room on the disk, and reads fail until it has succeeded. */
  async reopen(): Promise<void> {
    await this.close();
    if (!(await tryOpen(this.#level))) throw new Error('another process has locked the database');
    await Promise.all(this.#sublevels.map((sublevel) => sublevel.open()));
    this.#failure = undefined;
  }

  async close(): Promise<void> {
    await this.#lastGroupEnded;
    await this.#level.close();
  }

  #nextGroup(): Group {
    const group: Group = { entries: [], synced: this.#lastGroupEnded.then(() => this.#store(group)) };
    this.#lastGroupEnded = group.synced.catch(() => {});
    return group;
  }

  async #store(group: Group): Promise<void> {
    this.#gathering = undefined;
    const operations = group.entries.map(({ key, json: value }) =>
      value === undefined ? ({ type: 'del', key } as const) : ({ type: 'put', key, value } as const),
    );
    if (this.#failure === undefined) {
      await this.#level.batch(operations, { sync: true }).catch((error) => {
        this.#failure = messageOf(error);
      });
    }
    for (const { key } of operations) if (this.#unsynced.get(key) === group) this.#unsynced.delete(key);
    if (this.#failure !== undefined) throw new Error(`cannot write to the database: ${this.#failure}`);
  }
}

function sublevelOf<Value>(level: Level, name: string) {
  return level.sublevel<string, Value>(name, { valueEncoding: 'json' });
}

async function tryOpen(level: Level): Promise<boolean> {
  try {
    await level.open();
  } catch (error) {
    const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
    if (hasCode(cause, 'LEVEL_LOCKED')) return false;
    throw cause;
  }
  // LevelDB does not sync the names of its new log and its CURRENT file.
  await syncDirectory(level.location);
  return true;
}
