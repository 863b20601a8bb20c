import { type LogLevel, logLevel, parseLogLevel } from '../../contract/api/schemas/log.ts';
import { WispError } from '../../contract/errors.ts';
import { parseDuration, SECOND } from '../../contract/text/duration.ts';
import { quote } from '../../contract/text/words.ts';
import type { Model } from '../../records/entities/model.ts';
import { checkNoControls, type ModelOptions } from './option.ts';

// The model's settings that shape how hooks run. Their names and defaults are Juju's.

export const HOOK_OPTIONS = {
  'update-status-hook-interval': {
    type: 'string',
    default: '5m',
    description: 'How often a unit with nothing else to do runs update-status.',
    check: checkInterval,
  },
  'logging-config': {
    type: 'string',
    default: '<root>=INFO',
    description: 'The lowest level of juju-log that is kept, such as "<root>=INFO;unit=DEBUG".',
    check: checkLoggingConfig,
  },
} as const satisfies ModelOptions;

function checkInterval(text: string): void {
  if (parseDuration(text) < SECOND) throw new WispError('invalid-request', 'it must be at least 1s');
}

function checkLoggingConfig(text: string): void {
  parseLoggingConfig(text);
  checkNoControls(text);
}

export function updateStatusInterval(model: Model): number {
  return parseDuration(optionOf(model, 'update-status-hook-interval'));
}

/** The level of the most specific module that `logging-config` names, from the unit's `juju-log` up to the root. */
export function charmLogLevel(model: Model, unit: string): LogLevel {
  const levels = parseLoggingConfig(optionOf(model, 'logging-config'));
  const modules = [`unit.${unit}.juju-log`, `unit.${unit}`, 'unit', '<root>'];
  return modules.flatMap((name) => levels.get(name) ?? [])[0] ?? 'INFO';
}

function optionOf(model: Model, name: keyof typeof HOOK_OPTIONS): string {
  return String(model.config[name] ?? HOOK_OPTIONS[name].default);
}

/** An entry with a level and no module sets the root's level. */
function parseLoggingConfig(text: string): Map<string, LogLevel> {
  const entries = text.split(/[;:]/).filter((entry) => entry.trim() !== '');
  return new Map(
    entries.map((entry) => {
      const [, name = '<root>', word = ''] = /^(?:([^=]*)=)?(.*)$/s.exec(entry) ?? [];
      const level = parseLogLevel(word.trim());
      if (level) return [name.trim().toLowerCase(), level];
      const hint = `Use one of: ${logLevel.options.join(', ')}.`;
      throw new WispError('invalid-request', `unknown level ${quote(word)}`, hint);
    }),
  );
}
