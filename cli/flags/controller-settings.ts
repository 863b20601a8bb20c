import {
  CONTROLLER_SETTINGS,
  ISOLATION_SETTING,
  isControllerSetting,
  parseControllerSetting,
} from '../../shared/contract/stack/settings.ts';
import {
  checkTemplateSetting,
  isTemplateSetting,
  TEMPLATE_SETTINGS,
} from '../../shared/contract/stack/template-settings.ts';
import { UsageError } from '../errors.ts';
import { type Assignment, checkEach } from '../input/assignments.ts';
import { asUsage } from '../input/values.ts';

export const ALL_SETTINGS = { ...CONTROLLER_SETTINGS, ...TEMPLATE_SETTINGS, isolation: ISOLATION_SETTING };

/** Gives settings by the name of their template parameter, where empty means the default. */
export function parametersOf(assignments: Assignment[]): Record<string, string> {
  checkEach(assignments, checkSetting);
  const values = new Map(assignments.map(({ key, value }) => [key, value ?? '']));
  return Object.fromEntries(
    Object.entries(ALL_SETTINGS).flatMap(([name, { parameter }]) =>
      values.has(name) ? [[parameter, values.get(name) ?? '']] : [],
    ),
  );
}

function checkSetting({ key, value }: Assignment): void {
  if (isTemplateSetting(key)) {
    if (value) asUsage(() => checkTemplateSetting(key, value));
  } else if (key === 'isolation') {
    if (value && !ISOLATION_SETTING.values.some((known) => known === value))
      throw new UsageError(`isolation must be ${ISOLATION_SETTING.values.join(' or ')}`);
  } else if (isControllerSetting(key)) {
    if (value !== null) asUsage(() => parseControllerSetting(key, value));
  } else {
    const known = Object.keys(ALL_SETTINGS).join(', ');
    throw new UsageError(
      `unknown setting ${JSON.stringify(key)}`,
      `Use one of: ${known}. A model's settings go to add-model or model-config.`,
    );
  }
}

/** Refuses a setting that has no meaning where the controller is. */
export function checkSettingsFor(site: 'aws' | 'local', parameters: Record<string, string>): void {
  if (site === 'aws' && parameters[ISOLATION_SETTING.parameter])
    throw new UsageError('isolation is only for a local controller', 'On AWS there is no local cloud.');
  if (site === 'local' && parameters[TEMPLATE_SETTINGS['alarm-email'].parameter])
    throw new UsageError('alarm-email is only for a controller on AWS', 'A local controller has no alarms.');
}
