import { WispError } from '../../contract/errors.ts';
import { NODE_DOWNLOAD_URL } from '../../contract/host/node-build.ts';
import type { Model } from '../../records/entities/model.ts';
import type { ModelOptions } from './option.ts';

export const HOST_OPTIONS = {
  'node-download-url': {
    type: 'string',
    default: NODE_DOWNLOAD_URL,
    description: 'Where a new machine with no recent Node gets the pinned build, whose hash is checked.',
    check: checkDownloadUrl,
  },
} as const satisfies ModelOptions;

function checkDownloadUrl(text: string): void {
  if (/^https?:\/\/\S+$/.test(text) && URL.canParse(text)) return;
  throw new WispError('invalid-request', `${JSON.stringify(text)} is not an HTTP or HTTPS URL`);
}

export function nodeDownloadUrl(model: Model): string {
  return String(model.config['node-download-url'] ?? NODE_DOWNLOAD_URL);
}
