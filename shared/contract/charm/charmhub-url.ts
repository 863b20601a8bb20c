import { WispError } from '../errors.ts';

export const DEFAULT_CHARMHUB_URL = 'https://api.charmhub.io';

/** Gives the URL without a trailing slash. Every reader of the model can see this setting, so it may hold no password. */
export function checkCharmhubUrl(text: string): string {
  if (/^https?:\/\/[^\s@?#]+$/.test(text) && URL.canParse(text)) return text.replace(/\/+$/, '');
  throw new WispError(
    'invalid-request',
    `Charmhub's address must be an http or https URL with no user or query, such as ${DEFAULT_CHARMHUB_URL}`,
  );
}
