import * as z from 'zod';
import { WispClient } from '../shared/contract/api/client.ts';
import { hashToken, newToken } from '../shared/contract/api/token.ts';
import { isLoopback } from '../shared/contract/http.ts';
import { controllerName } from '../shared/contract/names.ts';
import { parseJson } from '../shared/contract/text/json.ts';
import { UsageError } from './errors.ts';
import type { ControllerRecord } from './home/settings.ts';

const FORMAT_VERSION = 1;

/** Anything else could not travel in a header. */
export const TOKEN_PATTERN = /^[\x21-\x7e]{1,500}$/;

const invitation = z.object({
  version: z.literal(FORMAT_VERSION),
  url: z.string(),
  caCert: z.string().optional(),
  uuid: z.string(),
  name: controllerName,
  token: z.string().regex(TOKEN_PATTERN),
});
/** What a user needs to join a controller, once. */
export type Invitation = Omit<z.infer<typeof invitation>, 'version'>;

export function encodeInvitation(controller: ControllerRecord, token: string): string {
  const { uuid, name } = controller;
  const { apiUrl, caCert } = controller.local?.tls ?? controller;
  return Buffer.from(
    JSON.stringify({ version: FORMAT_VERSION, url: apiUrl, caCert, uuid, name, token }),
  ).toString('base64url');
}

export function decodeInvitation(text: string): Invitation {
  const decoded = invitation.safeParse(parseJson(Buffer.from(text, 'base64url').toString())).data;
  if (!decoded) {
    throw new UsageError(
      'the registration string is incomplete, or is not one that this release of Wisp can read',
      'Copy the whole command that "wisp add-user" printed.',
    );
  }
  return { ...decoded, url: apiUrl(decoded.url) };
}

/** Tokens travel to this address, so it is HTTPS or else never leaves this host. */
export function apiUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new UsageError("the controller's address must be a plain URL, such as https://HOST");
  }
  if (url.protocol === 'http:' && !isLoopback(url)) {
    throw new UsageError(
      `plain HTTP is allowed only to loopback, not to ${url.hostname}`,
      'Use an https URL.',
    );
  }
  return `${url.origin}${url.pathname}`.replace(/\/+$/, '');
}

/** Asks for the controller's UUID, and sends nothing secret. */
export async function identify(url: string): Promise<string> {
  return (await new WispClient({ url }).call('identity', {})).uuid;
}

/** Trades a one-time token for a lasting one, which only this client ever holds. */
export async function redeem(url: string, oneTimeToken: string): Promise<{ user: string; token: string }> {
  const token = newToken();
  const client = new WispClient({ url, token: oneTimeToken });
  const { name } = await client.call('register', { tokenHash: hashToken(token) });
  return { user: name, token };
}
