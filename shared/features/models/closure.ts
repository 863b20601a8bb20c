import { WispError } from '../../contract/errors.ts';
import { MINUTE } from '../../contract/text/duration.ts';
import { isoTime, listed } from '../../contract/text/words.ts';
import { type Change, transact } from '../../kernel/change.ts';
import type { Context } from '../../kernel/context.ts';
import { readRange } from '../../kernel/store/reading.ts';
import { closure } from '../../records/entities/controller.ts';
import { isRemoved, models } from '../../records/entities/model.ts';

/** Longer than deleting a stack takes to remove its API. The closure expires, in case the destroy is interrupted. */
const CLOSED_FOR = 30 * MINUTE;

/** Stops new models from being added, and only then checks that there are none, so that none can slip in between. */
export async function closeController(context: Context): Promise<void> {
  await transact(context, async (change) => {
    // An interrupted destroy leaves its closure, and a put without a read expects no record.
    await change.get(closure);
    change.put(closure, { until: change.now + CLOSED_FOR });
  });
  const living = (await readRange(context.store, models.range())).filter((model) => !isRemoved(model));
  if (living.length === 0) return;
  await transact(context, async (change) => change.delete(closure));
  const names = living.map(({ name }) => `model "${name}"`);
  throw new WispError('refused', `it still has ${listed(names)}`, 'Repeat the command.');
}

export async function refuseIfClosed(change: Change): Promise<void> {
  const until = (await change.get(closure))?.until ?? 0;
  change.guard(closure);
  if (until <= change.now) return;
  throw new WispError(
    'dying',
    'the controller is being destroyed',
    `If that was cut short, try after ${isoTime(until)}.`,
  );
}
