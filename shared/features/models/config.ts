import type { CharmOption, ConfigValue, ConfigValues } from '../../contract/api/schemas/charm.ts';
import type { ModelConfigReport } from '../../contract/api/schemas/model.ts';
import { checkCharmhubUrl, DEFAULT_CHARMHUB_URL } from '../../contract/charm/charmhub-url.ts';
import { changeConfig } from '../../contract/charm/config.ts';
import { WispError } from '../../contract/errors.ts';
import {
  type ControllerSettings,
  isControllerSetting,
  parseControllerSetting,
} from '../../contract/stack/settings.ts';
import { formatDuration, parseDuration } from '../../contract/text/duration.ts';
import { AUTHORIZED_KEYS, parseSshKeys } from '../../contract/values/ssh-keys.ts';
import type { Model } from '../../records/entities/model.ts';
import { checkHookOption, HOOK_OPTIONS } from './hook-options.ts';
import { checkDownloadUrl, HOST_OPTIONS } from './host-options.ts';
import { LOG_OPTIONS, LOGS_SIZE, parseLogsSize } from './log-options.ts';
import { checkNetworkOption, NETWORK_OPTIONS } from './network-options.ts';
import { checkPodOption, POD_OPTIONS } from './pod-options.ts';

/** A model's settings. An option without a default inherits the controller's setting of the same name. */
const OPTIONS: Record<string, CharmOption & { description: string }> = {
  'automatically-retry-hooks': {
    type: 'boolean',
    default: true,
    description: 'Whether a failed hook runs again by itself, with backoff.',
  },
  'hook-timeout': {
    type: 'string',
    default: '0s',
    description: 'How long a hook may run before it is killed with its children. 0s means for ever.',
  },
  ...HOST_OPTIONS,
  ...POD_OPTIONS,
  [AUTHORIZED_KEYS]: {
    type: 'string',
    default: '',
    description: 'The public keys that may log in to new EC2 machines, one on each line.',
  },
  ...NETWORK_OPTIONS,
  ...HOOK_OPTIONS,
  ...LOG_OPTIONS,
  'charmhub-url': {
    type: 'string',
    default: DEFAULT_CHARMHUB_URL,
    description: 'Where the CLI finds the charms that are given by name.',
  },
  'destroy-timeout': { type: 'string', description: 'The deadline of destroy-model without --force.' },
  'force-destroy-timeout': { type: 'string', description: 'The deadline of destroy-model with --force.' },
  'force-grace': { type: 'string', description: 'How long --force lets teardown hooks run.' },
};

type ModelDuration = 'hook-timeout' | 'destroy-timeout' | 'force-destroy-timeout' | 'force-grace';

export function changeModelConfig(current: ConfigValues, set: ConfigValues, reset: string[]): ConfigValues {
  const values = changeConfig(OPTIONS, current, set, reset);
  for (const [name, value] of Object.entries(values)) {
    if (typeof value === 'string') checkText(name, value);
  }
  return values;
}

function checkText(name: string, text: string): void {
  try {
    if (isControllerSetting(name)) parseControllerSetting(name, text);
    else if (Object.hasOwn(POD_OPTIONS, name)) checkPodOption(name, text);
    else if (name === 'node-download-url') checkDownloadUrl(text);
    else if (Object.hasOwn(NETWORK_OPTIONS, name)) checkNetworkOption(name, text);
    else if (Object.hasOwn(HOOK_OPTIONS, name)) checkHookOption(name, text);
    else if (name === LOGS_SIZE) parseLogsSize(text);
    else if (name === 'charmhub-url') checkCharmhubUrl(text);
    else if (name === AUTHORIZED_KEYS) parseSshKeys(text);
    else parseDuration(text);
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

export function reportModelConfig(model: Model, settings: ControllerSettings): ModelConfigReport {
  const entries = Object.entries(OPTIONS).map(([name, { default: fallback = '', description }]) => {
    const inherited: { value: ConfigValue; source: 'controller' | 'default' } = isControllerSetting(name)
      ? { value: formatDuration(settings[name]), source: 'controller' }
      : { value: fallback, source: 'default' };
    const value = model.config[name];
    return [
      name,
      { ...(value === undefined ? inherited : { value, source: 'model' as const }), description },
    ];
  });
  return Object.fromEntries(entries);
}
