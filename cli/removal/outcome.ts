import type { Destruction } from '../../shared/contract/api/schemas/removal.ts';
import { hasCode } from '../../shared/contract/errors.ts';
import type { ModelConnection } from '../connection.ts';
import { CommandError } from '../errors.ts';
import { findController } from '../home/controllers.ts';
import { updateSettings } from '../home/settings.ts';
import { outcomeLines } from '../views/removal.ts';

/** The record of the model's destroy, if `error` came of its being gone. */
export async function removalBehind(
  error: unknown,
  { client, model }: ModelConnection,
): Promise<Destruction | undefined> {
  if (!hasCode(error, 'not-found')) return undefined;
  const destruction = await client.call('destruction', { model }).catch(() => undefined);
  return destruction?.state === 'removed' ? destruction : undefined;
}

export function goneError(destruction: Destruction): CommandError {
  return new CommandError(
    `model "${destruction.model}" not found: it is already gone`,
    outcomeLines(destruction).join('\n'),
  );
}

export async function leaveModel({ controller }: ModelConnection, model: string): Promise<void> {
  await updateSettings((settings) => {
    const record = findController(settings, controller.name);
    if (record?.currentModel === model) record.currentModel = undefined;
  });
}
