import { WispError } from '../../contract/errors.ts';
import { formatBytes, LIMITS, MIB } from '../../contract/limits.ts';
import { parseSize } from '../../contract/text/size.ts';
import type { Model } from '../../records/entities/model.ts';
import type { ModelOptions } from './option.ts';

/** The name is that of Juju's controller setting. */
const LOGS_SIZE = 'model-logs-size';

export const LOG_OPTIONS = {
  [LOGS_SIZE]: {
    type: 'string',
    default: '20M',
    description: 'How much log the model keeps. The oldest lines are dropped first.',
    check: parseLogsSize,
  },
} as const satisfies ModelOptions;

/** In bytes. */
export function logsSize({ config }: Pick<Model, 'config'>): number {
  return parseLogsSize(String(config[LOGS_SIZE] ?? LOG_OPTIONS[LOGS_SIZE].default));
}

function parseLogsSize(text: string): number {
  const bytes = (parseSize(text) ?? 0) * MIB;
  if (bytes > 0 && bytes <= LIMITS.largestLogBytes) return bytes;
  throw new WispError(
    'invalid-request',
    `it must be a size from 1 MiB to ${formatBytes(LIMITS.largestLogBytes)}, such as 20M`,
  );
}
