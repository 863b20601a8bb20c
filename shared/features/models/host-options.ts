import { WispError } from '../../contract/errors.ts';
import { NODE_DOWNLOAD_URL } from '../../contract/host/node-build.ts';
import { quote } from '../../contract/text/words.ts';
import { baseText, DEFAULT_BASE } from '../../contract/values/base.ts';
import type { Model } from '../../records/entities/model.ts';
import type { ModelOptions } from './option.ts';

export const HOST_OPTIONS = {
  [DEFAULT_BASE]: {
    type: 'string',
    default: '',
    description: 'The base of new applications and machines that are given none, such as ubuntu@22.04.',
    check: checkBase,
  },
  'node-download-url': {
    type: 'string',
    default: NODE_DOWNLOAD_URL,
    description: 'Where a new machine with no recent Node gets the pinned build, whose hash is checked.',
    check: checkDownloadUrl,
    mayHoldCredentials: true,
  },
} as const satisfies ModelOptions;

function checkBase(text: string): void {
  if (text === '' || baseText.safeParse(text).success) return;
  throw new WispError('invalid-request', `${quote(text)} is not a base, such as ubuntu@24.04`);
}

export function defaultBase({ config }: Model): string | undefined {
  return baseText.safeParse(config[DEFAULT_BASE]).data;
}

function checkDownloadUrl(text: string): void {
  if (/^https?:\/\/\S+$/.test(text) && URL.canParse(text)) return;
  throw new WispError('invalid-request', `${JSON.stringify(text)} is not an HTTP or HTTPS URL`);
}

export function nodeDownloadUrl(model: Model): string {
  return String(model.config['node-download-url'] ?? NODE_DOWNLOAD_URL);
}
