import type { Output, Parsed } from '../../contract/api/routes/index.ts';
import { LOG_LEVELS } from '../../contract/api/schemas/log.ts';
import { SECOND } from '../../contract/text/duration.ts';
import type { Context } from '../../kernel/context.ts';
import { sortableTime } from '../../kernel/store/collection.ts';
import { readPage } from '../../kernel/store/reading.ts';
import { logBatches } from '../../records/entities/log.ts';

/** A batch's key is a time slightly before its commit, so a client that follows the log rereads this much. */
const FOLLOW_OVERLAP = 5 * SECOND;
const BATCHES_PER_PAGE = 200;

/** A page ends with a whole batch, so it can hold somewhat more lines than `limit`. */
export async function readLog(
  context: Context,
  model: string,
  query: Parsed<'readLog'>,
): Promise<Output<'readLog'>> {
  const follow = sortableTime(context.now() - FOLLOW_OVERLAP);
  const descending = query.order === 'newest-first';
  const request = { cursor: query.cursor, limit: BATCHES_PER_PAGE };
  const page = await readPage(context.store, logBatches.range(model), request, descending);
  const items: Output<'readLog'>['items'] = [];
  for (const batch of page.items) {
    const lines = batch.lines
      .map((line, index) => ({ ...line, id: `${batch.id}-${index}`, machine: batch.machine }))
      .filter((line) => query.unit === undefined || line.unit === query.unit)
      .filter((line) => LOG_LEVELS.indexOf(line.level) >= LOG_LEVELS.indexOf(query.level));
    items.push(...(descending ? lines.reverse() : lines));
    if (items.length >= query.limit) return { items, next: batch.id, follow };
  }
  return { items, next: page.next, follow };
}
