// Signature Version 4, which is what closes the host's AWS endpoints to the machine's other users.

import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { Sha256 } from '@smithy/core/checksum';
import { SignatureV4 } from '@smithy/signature-v4';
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
  date: Date;
  isPresigned: boolean;
  lifetimeSeconds: number;
}

const ALGORITHM = 'AWS4-HMAC-SHA256';
const PAYLOAD_HEADER = 'x-amz-content-sha256';
const AUTHORIZATION = /^AWS4-HMAC-SHA256 Credential=(\S+), ?SignedHeaders=(\S+), ?Signature=(\S+)$/;
const REQUEST_LIFETIME_SECONDS = 15 * 60;
const LONGEST_LIFETIME_SECONDS = 7 * 24 * 3600;

export function sha256Hex(data: string | Buffer): string {
  return createHash('sha256').update(data).digest('hex');
}

/** Keys live in memory only, so a presigned URL dies with its signer, as it does on AWS. */
export class Credentials {
  private readonly keys = new Map<string, { role: string; secret: string }>();

  issue(role: string): IssuedKey {
    const id = `LOCAL${randomBytes(8).toString('hex').toUpperCase()}`;
    const secret = randomBytes(30).toString('base64');
    this.keys.set(id, { role, secret });
    return {
      variables: { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: secret },
      revoke: () => this.keys.delete(id),
    };
  }

  async verify(request: IncomingMessage, payloadHash: string): Promise<Caller> {
    const claim = claimOf(request);
    const key = this.keys.get(claim.credential.split('/')[0] ?? '');
    if (!key) throw new ServiceError('InvalidAccessKeyId', 'The access key is not known', 403);
    // The signer throws for a claim that is not well formed, such as one without a date.
    const expected = Buffer.from(await signatureOf(request, payloadHash, claim, key.secret).catch(() => ''));
    const given = Buffer.from(claim.signature);
    if (expected.length === 0 || given.length !== expected.length || !timingSafeEqual(given, expected)) {
      throw new ServiceError('SignatureDoesNotMatch', 'The signature does not match the request', 403);
    }
    if (!(Date.now() <= claim.date.getTime() + claim.lifetimeSeconds * 1000))
      throw new ServiceError('AccessDenied', 'Request has expired', 403);
    return { role: key.role, signedHeaders: claim.signedHeaders.split(';') };
  }
}

/** Signs the request again, as the SDK would have. */
async function signatureOf(
  request: IncomingMessage,
  payloadHash: string,
  claim: Claim,
  secretAccessKey: string,
): Promise<string> {
  const [accessKeyId = '', , region = '', service = ''] = claim.credential.split('/');
  // Every service but S3 signs a path that is encoded once more.
  const signer = new SignatureV4({
    credentials: { accessKeyId, secretAccessKey },
    region,
    service,
    sha256: Sha256,
    uriEscapePath: service !== 's3',
  });
  const { path, query: text } = splitTarget(request);
  const parameters = new URLSearchParams(text);
  const query = Object.fromEntries([...parameters.keys()].map((name) => [name, parameters.getAll(name)]));
  const signed = claim.signedHeaders.split(';');
  // The signer takes the payload's hash only from a header, which the caller may not have signed.
  const headers = {
    ...Object.fromEntries(signed.map((name) => [name, String(request.headers[name] ?? '')])),
    [PAYLOAD_HEADER]: payloadHash,
  };
  const copy = { method: request.method ?? '', protocol: '', hostname: '', path, query, headers };
  const options = {
    signingDate: claim.date,
    expiresIn: claim.lifetimeSeconds,
    signableHeaders: new Set(signed),
    unsignableHeaders: new Set([PAYLOAD_HEADER]),
    unhoistableHeaders: new Set(Object.keys(headers)),
  };
  if (claim.isPresigned) return String((await signer.presign(copy, options)).query?.['X-Amz-Signature']);
  return AUTHORIZATION.exec((await signer.sign(copy, options)).headers.authorization ?? '')?.[3] ?? '';
}

function claimOf(request: IncomingMessage): Claim {
  const parameters = new URLSearchParams(splitTarget(request).query);
  if (parameters.get('X-Amz-Algorithm') === ALGORITHM) {
    const field = (name: string): string => parameters.get(`X-Amz-${name}`) ?? '';
    return {
      credential: field('Credential'),
      signedHeaders: field('SignedHeaders'),
      signature: field('Signature'),
      date: readDate(field('Date')),
      isPresigned: true,
      lifetimeSeconds: Math.min(Number(field('Expires')), LONGEST_LIFETIME_SECONDS),
    };
  }
  const [, credential, signedHeaders = '', signature = ''] =
    AUTHORIZATION.exec(request.headers.authorization ?? '') ?? [];
  if (!credential) throw new ServiceError('AccessDenied', 'The request is not signed', 403);
  const date = readDate(String(request.headers['x-amz-date']));
  return {
    credential,
    signedHeaders,
    signature,
    date,
    isPresigned: false,
    lifetimeSeconds: REQUEST_LIFETIME_SECONDS,
  };
}

function readDate(text: string): Date {
  return new Date(text.replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/, '$1-$2-$3T$4:$5:$6Z'));
}
