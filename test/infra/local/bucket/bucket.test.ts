import { createHash } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import { request } from 'node:http';
import { join } from 'node:path';
import { GetObjectCommand, PutObjectCommand, S3 } from '@aws-sdk/client-s3';
import { getSignedUrl } from '@aws-sdk/s3-request-presigner';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { Credentials } from '../../../../infra/local/credentials.ts';
import { ServiceError } from '../../../../infra/local/service.ts';
import { type Engines, startEngines } from '../../../support/engines.ts';
import { anyText, forAllAsync, textLike } from '../../../support/properties.ts';

const BODY = 'the bytes of a charm';
const Key = "models/a b/it's+é.charm";
const checksumOf = (text: string) => createHash('sha256').update(text).digest('base64');

let engines: Engines;
let s3: S3;
let Bucket: string;

beforeEach(async () => {
  engines = await startEngines();
  s3 = new S3(engines.s3Config);
  Bucket = engines.environment.WISP_BUCKET;
});
afterEach(() => engines.stop());

const files = () => readdir(join(engines.directory, 'objects'));
const uploadUrl = (options = {}) =>
  getSignedUrl(
    s3,
    new PutObjectCommand({ Bucket, Key, ContentLength: BODY.length, ChecksumSHA256: checksumOf(BODY) }),
    {
      unhoistableHeaders: new Set(['x-amz-checksum-sha256']),
      ...options,
    },
  );
const upload = (url: string, body = BODY, headers = {}) =>
  fetch(url, { method: 'PUT', body, headers: { 'x-amz-checksum-sha256': checksumOf(BODY), ...headers } });

it('stores, describes, serves and deletes an object, with presigned URLs beside the API', async () => {
  const url = await uploadUrl();
  expect(new URL(url).origin).toBe(engines.apiUrl);
  expect((await upload(url)).status).toBe(200);
  expect((await upload(url)).status).toBe(200);
  expect(await files()).toHaveLength(1);
  expect(await s3.headObject({ Bucket, Key, ChecksumMode: 'ENABLED' })).toMatchObject({
    ContentLength: BODY.length,
    ChecksumSHA256: checksumOf(BODY),
  });
  const download = await fetch(await getSignedUrl(s3, new GetObjectCommand({ Bucket, Key })));
  expect(await download.text()).toBe(BODY);

  await s3.deleteObject({ Bucket, Key });
  await expect(s3.headObject({ Bucket, Key })).rejects.toMatchObject({ name: 'NotFound' });
  expect(await files()).toEqual([]);
});

const OTHER = BODY.toUpperCase();
it.each([
  ['other bytes', async () => upload(await uploadUrl(), OTHER), 400, 'BadDigest'],
  ['another length', async () => upload(await uploadUrl(), `${BODY}!`), 403, 'SignatureDoesNotMatch'],
  [
    'another checksum',
    async () => upload(await uploadUrl(), OTHER, { 'x-amz-checksum-sha256': checksumOf(OTHER) }),
    403,
    'SignatureDoesNotMatch',
  ],
  [
    'another key',
    async () => upload((await uploadUrl()).replace('.charm', '.other')),
    403,
    'SignatureDoesNotMatch',
  ],
  [
    'an unsigned S3 header',
    async () => upload(await uploadUrl(), BODY, { 'x-amz-acl': 'private' }),
    403,
    'AccessDenied',
  ],
  ['no signature', async () => upload((await uploadUrl()).split('?')[0]), 403, 'AccessDenied'],
  [
    'a URL for reading',
    async () =>
      fetch(await getSignedUrl(s3, new GetObjectCommand({ Bucket, Key })), { method: 'PUT', body: BODY }),
    403,
    'SignatureDoesNotMatch',
  ],
  [
    'an expired URL',
    async () => upload(await uploadUrl({ expiresIn: 60, signingDate: new Date(Date.now() - 62_000) })),
    403,
    'AccessDenied',
  ],
])('refuses an upload with %s, and keeps nothing', async (_, attempt, status, code) => {
  const response = await attempt();
  expect([response.status, await response.text()]).toEqual([
    status,
    expect.stringContaining(`<Code>${code}<`),
  ]);
  expect(await files()).toEqual([]);
});

it('keeps nothing of an upload that is cut off', async () => {
  const headers = { 'content-length': BODY.length, 'x-amz-checksum-sha256': checksumOf(BODY) };
  const partial = request(await uploadUrl(), { method: 'PUT', headers }).on('error', () => {});
  partial.write(BODY.slice(0, 5));
  await expect.poll(files).toHaveLength(1);
  partial.destroy();
  await expect.poll(files).toEqual([]);
  await expect(s3.headObject({ Bucket, Key })).rejects.toMatchObject({ name: 'NotFound' });
});

it('lists a prefix in pages', async () => {
  const keys = ['models/a/1', 'models/a/2 <&>', 'models/a/3'];
  for (const key of ['models/0', ...keys, 'models/b/1']) await s3.putObject({ Bucket, Key: key, Body: BODY });
  const page = { Bucket, Prefix: 'models/a/', MaxKeys: 2 };
  const first = await s3.listObjectsV2(page);
  const second = await s3.listObjectsV2({ ...page, ContinuationToken: first.NextContinuationToken });
  expect([first, second].flatMap(({ Contents = [] }) => Contents.map((object) => object.Key))).toEqual(keys);
  expect([first.IsTruncated, second.IsTruncated]).toEqual([true, false]);
});

it('accepts the signature that the SDK makes for any key, and denies any other claim', async () => {
  const credentials = new Credentials();
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } =
    credentials.issue('api').variables;
  const signer = new S3({ ...engines.s3Config, credentials: { accessKeyId, secretAccessKey } });
  const { host, origin } = new URL(engines.apiUrl);
  const verify = (url, authorization = undefined) =>
    credentials.verify({ method: 'GET', url, headers: { host, authorization } }, 'UNSIGNED-PAYLOAD');
  await forAllAsync(
    anyText.filter((text) => text.isWellFormed()),
    async (text) => {
      const command = new GetObjectCommand({ Bucket, Key: `a${text}`, ResponseContentType: text });
      expect((await verify((await getSignedUrl(signer, command)).slice(origin.length))).role).toBe('api');
    },
    30,
  );
  const claim = `AWS4-HMAC-SHA256 Credential=${accessKeyId}/20260101/r/s3/aws4_request, SignedHeaders=host, Signature=00`;
  await forAllAsync(textLike(claim), (header) => expect(verify('/a', header)).rejects.toThrow(ServiceError));
});
