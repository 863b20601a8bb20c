import { isDeepStrictEqual } from 'node:util';
import { WispError } from '../../contract/errors.ts';
import { formatBytes, LIMITS } from '../../contract/limits.ts';
import { jsonBytes } from '../../contract/text/exact-json.ts';
import type { Change } from '../../kernel/change.ts';
import { applications, requireApplication } from '../../records/entities/application.ts';
import { leaderSettings, type Settings } from '../../records/entities/leader.ts';
import type { Model } from '../../records/entities/model.ts';

/** An empty value deletes its key. Gives all the settings. */
export async function mergeLeaderSettings(
  change: Change,
  model: Model,
  name: string,
  changes: Settings,
): Promise<Settings> {
  const key = leaderSettings.key(model.uuid, name);
  const [application, stored = {}] = await Promise.all([
    requireApplication(change, model, name),
    change.get(key),
  ]);
  const merged = Object.entries({ ...stored, ...changes });
  const settings = Object.fromEntries(merged.filter(([, value]) => value !== ''));
  if (isDeepStrictEqual(settings, stored)) return settings;
  if (jsonBytes(settings) > LIMITS.leaderSettingsBytes)
    throw new WispError(
      'too-large',
      `leader settings are at most ${formatBytes(LIMITS.leaderSettingsBytes)}`,
    );
  change.put(key, settings);
  application.leaderSettingsVersion = (application.leaderSettingsVersion ?? 0) + 1;
  change.put(applications.key(model.uuid, name), application);
  return settings;
}
