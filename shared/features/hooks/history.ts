import type { StatusLogEntry } from '../../contract/api/schemas/status.ts';
import { cut } from '../../contract/text/cut.ts';
import { isoTime } from '../../contract/text/words.ts';
import type { Change } from '../../kernel/change.ts';
import { histories } from '../../records/entities/unit.ts';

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
