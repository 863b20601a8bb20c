import type { Output } from '../shared/contract/api/routes/index.ts';
import type { LogLevel } from '../shared/contract/api/schemas/log.ts';
import { SECOND } from '../shared/contract/text/duration.ts';
import type { ModelConnection } from './connection.ts';
import { poll } from './waiting.ts';

type LogPage = Output<'readLog'>;
export type LogEntry = LogPage['items'][number];

/** Reads a model's log from one end, and can then follow it without repeating a line. */
export class LogReader {
  readonly #connection: ModelConnection;
  readonly #level: LogLevel | undefined;
  readonly #wanted: (entry: LogEntry) => boolean;
  /** Following rereads the last few seconds, so it needs the ids of the read before. */
  #seen = new Set<string>();
  #follow: string | undefined;

  constructor(
    connection: ModelConnection,
    level: LogLevel | undefined,
    wanted: (entry: LogEntry) => boolean,
  ) {
    this.#connection = connection;
    this.#level = level;
    this.#wanted = wanted;
  }

  /** Gives them oldest first. */
  async latest(count: number): Promise<LogEntry[]> {
    const entries: LogEntry[] = [];
    for await (const page of this.#pages('newest-first')) {
      this.#follow ??= page.follow;
      entries.push(...this.#take(page));
      if (entries.length >= count) break;
    }
    return entries.slice(0, count).reverse();
  }

  async *oldest(count: number, signal: AbortSignal): AsyncGenerator<LogEntry[]> {
    let room = count;
    for await (const page of this.#pages('oldest-first')) {
      this.#follow = page.follow;
      const entries = this.#take(page).slice(0, room);
      yield entries;
      room -= entries.length;
      if (room === 0 || signal.aborted) return;
    }
  }

  follow(signal: AbortSignal): AsyncGenerator<LogEntry[]> {
    return poll(() => this.#readNew(), signal, SECOND);
  }

  /** Changes nothing until every page is read, so that a failed read can be repeated. */
  async #readNew(): Promise<LogEntry[]> {
    const pages: LogPage[] = [];
    for await (const page of this.#pages('oldest-first', this.#follow)) pages.push(page);
    const entries = pages.flatMap(({ items }) => items);
    const fresh = entries.filter((entry) => !this.#seen.has(entry.id) && this.#wanted(entry));
    this.#seen = new Set(entries.map(({ id }) => id));
    this.#follow = pages.at(-1)?.follow;
    return fresh;
  }

  #take({ items }: LogPage): LogEntry[] {
    for (const { id } of items) this.#seen.add(id);
    return items.filter(this.#wanted);
  }

  async *#pages(order: 'oldest-first' | 'newest-first', start?: string): AsyncGenerator<LogPage> {
    const { client, model } = this.#connection;
    let cursor = start;
    do {
      const page = await client.call('readLog', { model, order, cursor, level: this.#level });
      yield page;
      cursor = page.next;
    } while (cursor !== undefined);
  }
}
