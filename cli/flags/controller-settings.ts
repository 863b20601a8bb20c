import {
  CONTROLLER_SETTINGS,
  isControllerSetting,
  parseControllerSetting,
} from '../../shared/contract/stack/settings.ts';
import { type Assignment, checkEach } from '../input/assignments.ts';
import { asUsage } from '../input/values.ts';

/** Gives settings by the name of their template parameter, where empty means the default. */
export function parametersOf(assignments: Assignment[]): Record<string, string> {
  checkEach(assignments, ({ key, value }) => {
    if (value !== null || !isControllerSetting(key))
      asUsage(() => parseControllerSetting(key, String(value)));
  });
  const values = new Map(assignments.map(({ key, value }) => [key, value ?? '']));
  return Object.fromEntries(
    Object.entries(CONTROLLER_SETTINGS).flatMap(([name, { parameter }]) =>
      values.has(name) ? [[parameter, values.get(name) ?? '']] : [],
    ),
  );
}
