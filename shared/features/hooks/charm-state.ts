import { WispError } from '../../contract/errors.ts';
import { formatBytes, LIMITS } from '../../contract/limits.ts';
import { jsonBytes } from '../../contract/text/exact-json.ts';
import type { Change } from '../../kernel/change.ts';
import { charmStates, units } from '../../records/entities/unit.ts';

export async function saveCharmState(
  change: Change,
  model: string,
  unit: string,
  state: Record<string, string>,
): Promise<void> {
  if (jsonBytes(state) > LIMITS.charmStateBytes)
    throw new WispError('too-large', `a unit's state is at most ${formatBytes(LIMITS.charmStateBytes)}`);
  await change.get(charmStates.key(model, unit));
  change.guard(units.key(model, unit));
  change.put(charmStates.key(model, unit), state);
}
