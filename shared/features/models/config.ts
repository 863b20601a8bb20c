import type { ConfigValue, ConfigValues } from '../../contract/api/schemas/charm.ts';
import type { ModelConfigReport } from '../../contract/api/schemas/model.ts';
import { checkCharmhubUrl, DEFAULT_CHARMHUB_URL } from '../../contract/charm/charmhub-url.ts';
import { changeConfig } from '../../contract/charm/config.ts';
import { WispError } from '../../contract/errors.ts';
import {
  type ControllerSettingName,
  type ControllerSettings,
  isControllerSetting,
  parseControllerSetting,
} from '../../contract/stack/settings.ts';
import { formatDuration, parseDuration } from '../../contract/text/duration.ts';
import { hideCredentials } from '../../contract/values/proxy.ts';
import { AUTHORIZED_KEYS, parseSshKeys } from '../../contract/values/ssh-keys.ts';
import type { Model } from '../../records/entities/model.ts';
import type { User } from '../../records/entities/user.ts';
import { accessTo, includesAccess } from './access.ts';
import { HOOK_OPTIONS } from './hook-options.ts';
import { HOST_OPTIONS } from './host-options.ts';
import { LOG_OPTIONS } from './log-options.ts';
import { LXD_OPTIONS } from './lxd-options.ts';
import { NETWORK_OPTIONS } from './network-options.ts';
import type { ModelOptions } from './option.ts';
import { POD_OPTIONS } from './pod-options.ts';
import { checkProxyFamilies, SITE_OPTIONS } from './site-options.ts';
import { STORAGE_OPTIONS } from './storage-options.ts';

/** A model's settings. An option without a default inherits the controller's setting of the same name. */
const OPTIONS: ModelOptions = {
  'automatically-retry-hooks': {
    type: 'boolean',
    default: true,
    description: 'Whether a failed hook runs again by itself, with backoff.',
  },
  'hook-timeout': {
    type: 'string',
    default: '0s',
    description: 'How long a hook may run before it is killed with its children. 0s means for ever.',
    check: parseDuration,
  },
  ...HOST_OPTIONS,
  ...SITE_OPTIONS,
  ...LXD_OPTIONS,
  ...POD_OPTIONS,
  ...STORAGE_OPTIONS,
  [AUTHORIZED_KEYS]: {
    type: 'string',
    default: '',
    description: 'The public keys that may log in to new machines, one on each line.',
    check: parseSshKeys,
  },
  ...NETWORK_OPTIONS,
  ...HOOK_OPTIONS,
  ...LOG_OPTIONS,
  'charmhub-url': {
    type: 'string',
    default: DEFAULT_CHARMHUB_URL,
    description: 'Where the CLI finds the charms that are given by name.',
    check: checkCharmhubUrl,
  },
  ...inheritedOption('destroy-timeout', 'The deadline of destroy-model without --force.'),
  ...inheritedOption('force-destroy-timeout', 'The deadline of destroy-model with --force.'),
  ...inheritedOption('force-grace', 'How long --force lets teardown hooks run.'),
};

function inheritedOption(name: ControllerSettingName, description: string): ModelOptions {
  return { [name]: { type: 'string', description, check: (text) => parseControllerSetting(name, text) } };
}

type ModelDuration = 'hook-timeout' | 'destroy-timeout' | 'force-destroy-timeout' | 'force-grace';

export function changeModelConfig(current: ConfigValues, set: ConfigValues, reset: string[]): ConfigValues {
  const values = changeConfig(OPTIONS, current, set, reset);
  // What an earlier release stored is not checked again, or it could block every other change.
  for (const name of Object.keys(set)) checkText(name, String(values[name]));
  checkProxyFamilies(values);
  return values;
}

function checkText(name: string, text: string): void {
  try {
    OPTIONS[name]?.check?.(text);
  } catch (error) {
    if (!(error instanceof WispError)) throw error;
    throw new WispError(error.code, `option "${name}": ${error.message}`, error.hint);
  }
}

export function modelDuration(model: Model, settings: ControllerSettings, name: ModelDuration): number {
  const value = model.config[name];
  if (value !== undefined) return parseDuration(String(value));
  return isControllerSetting(name) ? settings[name] : 0;
}

export function retriesHooks(model: Model): boolean {
  return model.config['automatically-retry-hooks'] !== false;
}

/** A user who may write can run commands on the machines, and so is shown the credentials that those are given. */
export function reportModelConfig(model: Model, settings: ControllerSettings, user: User): ModelConfigReport {
  const isTrusted = includesAccess(accessTo(model, user), 'write');
  const entries = Object.entries(OPTIONS).map(
    ([name, { default: fallback = '', description, mayHoldCredentials }]) => {
      const inherited: { value: ConfigValue; source: 'controller' | 'default' } = isControllerSetting(name)
        ? { value: formatDuration(settings[name]), source: 'controller' }
        : { value: fallback, source: 'default' };
      const stored = model.config[name];
      const value = stored && mayHoldCredentials && !isTrusted ? hideCredentials(String(stored)) : stored;
      return [
        name,
        { ...(value === undefined ? inherited : { value, source: 'model' as const }), description },
      ];
    },
  );
  return Object.fromEntries(entries);
}
