import { gzipSync } from 'node:zlib';
import type { APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2 } from 'aws-lambda';
import { WispError } from '../../shared/contract/errors.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { writeJson } from '../../shared/contract/text/exact-json.ts';

type Response = APIGatewayProxyStructuredResultV2;

const HEADERS = { 'content-type': 'application/json', 'cache-control': 'no-store' };
/** Lambda's 6 MiB, less room for the headers. It counts the body as a string of JSON. */
const MOST_SENT = 6 * 1024 * 1024 - 4096;
/** Below this, a body fits even if each character has to be escaped. */
const SURELY_FITS = MOST_SENT / 2;

export function json(statusCode: number, value: unknown): Response {
  return { statusCode, headers: HEADERS, body: writeJson(value) };
}

/** Compresses an answer that Lambda might not carry otherwise. */
export function success({ headers }: APIGatewayProxyEventV2, value: unknown): Response {
  const plain = json(200, value);
  const { body = '' } = plain;
  const bytes = Buffer.byteLength(body);
  if (bytes <= SURELY_FITS) return plain;
  const reply = /\bgzip\b(?!;\s*q=0(?:\.0*)?\s*(?:,|$))/i.test(headers['accept-encoding'] ?? '')
    ? compressed(body)
    : plain;
  if (bytes <= LIMITS.replyBytes && Buffer.byteLength(JSON.stringify(reply.body)) <= MOST_SENT) return reply;
  throw new WispError('too-large', 'the answer is too large to send', 'Ask for less, with "limit".');
}

function compressed(body: string): Response {
  return {
    statusCode: 200,
    headers: { ...HEADERS, 'content-encoding': 'gzip' },
    body: gzipSync(body, { level: 1 }).toString('base64'),
    isBase64Encoded: true,
  };
}
