// Signature Version 4, which is what closes the host's AWS endpoints to the machine's other users.

import { createHash, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { splitTarget } from './http.ts';
import { ServiceError } from './service.ts';

export interface Caller {
  role: string;
  /** The names of the headers that the signature covers. */
  signedHeaders: string[];
}

export interface IssuedKey {
  variables: { AWS_ACCESS_KEY_ID: string; AWS_SECRET_ACCESS_KEY: string };
  revoke(): void;
}

interface Claim {
  credential: string;
  signedHeaders: string;
  signature: string;
  date: string;
  lifetimeSeconds: number;
}

interface Key {
  role: string;
  secret: string;
  /** For the scope of the last request. Deriving it takes longer than the rest of the check. */
  signing?: { scope: string; secret: Buffer };
}

const ALGORITHM = 'AWS4-HMAC-SHA256';
const AUTHORIZATION = /^AWS4-HMAC-SHA256 Credential=(\S+), ?SignedHeaders=(\S+), ?Signature=(\S+)$/;
const REQUEST_LIFETIME_SECONDS = 15 * 60;
const LONGEST_LIFETIME_SECONDS = 7 * 24 * 3600;

export function sha256Hex(data: string | Buffer): string {
  return createHash('sha256').update(data).digest('hex');
}

/** Keys live in memory only, so a presigned URL dies with its signer, as it does on AWS. */
export class Credentials {
  private readonly keys = new Map<string, Key>();

  issue(role: string): IssuedKey {
    const id = `LOCAL${randomBytes(8).toString('hex').toUpperCase()}`;
    const secret = randomBytes(30).toString('base64');
    this.keys.set(id, { role, secret });
    return {
      variables: { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: secret },
      revoke: () => this.keys.delete(id),
    };
  }

  verify(request: IncomingMessage, payloadHash: string): Caller {
    const { path, query } = splitTarget(request);
    const parameters = new URLSearchParams(query);
    const claim = claimOf(request, parameters);
    const [id = '', ...scope] = claim.credential.split('/');
    const key = this.keys.get(id);
    if (!key) throw new ServiceError('InvalidAccessKeyId', 'The access key is not known', 403);

    const signedHeaders = claim.signedHeaders.split(';');
    const headers = signedHeaders.map((name) => `${name}:${canonicalHeader(request, name)}\n`).join('');
    const canonical = [
      request.method,
      // Every service but S3 signs a path that is encoded once more.
      scope.includes('s3') ? path : path.split('/').map(encode).join('/'),
      canonicalQuery(parameters),
      headers,
      claim.signedHeaders,
      payloadHash,
    ];
    const text = [ALGORITHM, claim.date, scope.join('/'), sha256Hex(canonical.join('\n'))].join('\n');
    const expected = hmac(signingSecret(key, scope), text);
    const given = Buffer.from(claim.signature, 'hex');
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
      throw new ServiceError('SignatureDoesNotMatch', 'The signature does not match the request', 403);
    }
    if (!(Date.now() <= expiryOf(claim))) throw new ServiceError('AccessDenied', 'Request has expired', 403);
    return { role: key.role, signedHeaders };
  }
}

function hmac(secret: Buffer, text: string): Buffer {
  return createHmac('sha256', secret).update(text).digest();
}

function signingSecret(key: Key, parts: string[]): Buffer {
  const scope = parts.join('/');
  if (key.signing?.scope !== scope)
    key.signing = { scope, secret: parts.reduce(hmac, Buffer.from(`AWS4${key.secret}`)) };
  return key.signing.secret;
}

function claimOf(request: IncomingMessage, parameters: URLSearchParams): Claim {
  if (parameters.get('X-Amz-Algorithm') === ALGORITHM) {
    const field = (name: string): string => parameters.get(`X-Amz-${name}`) ?? '';
    return {
      credential: field('Credential'),
      signedHeaders: field('SignedHeaders'),
      signature: field('Signature'),
      date: field('Date'),
      lifetimeSeconds: Math.min(Number(field('Expires')), LONGEST_LIFETIME_SECONDS),
    };
  }
  const [, credential, signedHeaders = '', signature = ''] =
    AUTHORIZATION.exec(request.headers.authorization ?? '') ?? [];
  if (!credential) throw new ServiceError('AccessDenied', 'The request is not signed', 403);
  const date = canonicalHeader(request, 'x-amz-date');
  return { credential, signedHeaders, signature, date, lifetimeSeconds: REQUEST_LIFETIME_SECONDS };
}

function expiryOf({ date, lifetimeSeconds }: Claim): number {
  const iso = date.replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/, '$1-$2-$3T$4:$5:$6Z');
  return Date.parse(iso) + lifetimeSeconds * 1000;
}

function canonicalHeader(request: IncomingMessage, name: string): string {
  return String(request.headers[name] ?? '')
    .trim()
    .replace(/\s+/g, ' ');
}

function canonicalQuery(parameters: URLSearchParams): string {
  return [...parameters]
    .filter(([name]) => name !== 'X-Amz-Signature')
    .map(([name, value]) => [encode(name), encode(value)] as const)
    .sort(([a], [b]) => (a < b ? -1 : Number(a > b)))
    .map((pair) => pair.join('='))
    .join('&');
}

function encode(text: string): string {
  return encodeURIComponent(text).replace(
    /[!'()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}
