import { createHash, randomBytes } from 'node:crypto';

export function newToken(): string {
  return `wisp_${randomBytes(32).toString('base64url')}`;
}

/** Tokens are long and random, so a plain hash is enough. */
export function hashToken(token: string): string {
  return createHash('sha256').update(token).digest('hex');
}

/** The token in an Authorization header. */
export function bearerOf(header: string | undefined): string | undefined {
  return /^Bearer +(\S+)$/i.exec(header ?? '')?.[1];
}
