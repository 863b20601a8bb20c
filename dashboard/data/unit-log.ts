import type { Input, Output } from '../../shared/contract/api/routes/index.ts';
import type { Client } from './api.ts';

export type LogLine = Output<'readLog'>['items'][number];

export interface UnitLog {
  /** Oldest first. */
  lines: LogLine[];
  /** Where the next reading starts. */
  follow: string;
}

const LINES_KEPT = 100;
/** A model has one log, so a quiet unit's lines can lie far back in it. */
const MOST_PAGES = 5;

type Query = Pick<Input<'readLog'>, 'model' | 'unit'>;

export async function readUnitLog(client: Client, query: Query, previous?: UnitLog): Promise<UnitLog> {
  if (!previous) return readLatest(client, query);
  const { items, next, follow } = await client.call('readLog', { ...query, cursor: previous.follow });
  // The follow cursor overlaps the previous reading, so lines are merged by id.
  const add = (lines: LogLine[]): LogLine[] =>
    [...new Map([...previous.lines, ...lines].map((line) => [line.id, line])).values()].slice(-LINES_KEPT);
  if (next === undefined) return { lines: add(items), follow };
  const latest = await readLatest(client, query);
  return latest.lines.length > 0 ? latest : { lines: add(items), follow };
}

async function readLatest(client: Client, query: Query): Promise<UnitLog> {
  const read = (cursor?: string): Promise<Output<'readLog'>> =>
    client.call('readLog', { ...query, order: 'newest-first', limit: LINES_KEPT, cursor });
  let { items, next, follow } = await read();
  for (let pages = 1; next !== undefined && items.length < LINES_KEPT && pages < MOST_PAGES; pages++) {
    const page = await read(next);
    items = [...items, ...page.items];
    next = page.next;
  }
  return { lines: items.slice(0, LINES_KEPT).reverse(), follow };
}
