import type { StatusLogEntry } from '../api/schemas/status.ts';
import type { Change } from '../controller/change.ts';
import { ModelCollection } from '../store/collection.ts';
import { cut } from '../text/cut.ts';
import { isoTime } from '../text/words.ts';

/** A unit's latest changes of status, oldest first. One item, so that it is removed with the unit in one step. */
export const histories = new ModelCollection<StatusLogEntry[]>('data', 'history');

const ENTRIES_KEPT = 100;
const MESSAGE_KEPT = 200;

export async function recordStatus(
  change: Change,
  model: string,
  unit: string,
  { type, status, message }: Omit<StatusLogEntry, 'since'>,
): Promise<void> {
  const key = histories.key(model, unit);
  const history = (await change.get(key)) ?? [];
  const entry = { type, status, message: cut(message, MESSAGE_KEPT), since: isoTime(change.now) };
  const previous = history.findLast((earlier) => earlier.type === type);
  if (previous?.status === status && previous.message === entry.message) return;
  change.put(key, [...history, entry].slice(-ENTRIES_KEPT));
}
