import { gzipSync } from 'node:zlib';
import type { Route } from '../../../shared/contract/api/route.ts';
import { WispError } from '../../../shared/contract/errors.ts';
import { LIMITS } from '../../../shared/contract/limits.ts';
import { writeJson } from '../../../shared/contract/text/exact-json.ts';
import type { Event, Middleware, Response } from './exchange.ts';

const HEADERS = { 'content-type': 'application/json', 'cache-control': 'no-store' };
/** Lambda's 6 MiB, less room for the headers. It counts the body as a string of JSON. */
const MOST_SENT = 6 * 1024 * 1024 - 4096;
/** Below this, a body fits even if each character has to be escaped. */
const SURELY_FITS = MOST_SENT / 2;

/** Turns what the handler returned into a response. */
export function reply(route: Route): Middleware {
  return {
    after(request): void {
      // Parsing also strips whatever a record holds beyond what the route promises.
      request.response = success(request.event, route.output.parse(request.response));
      request.context.wisp.trace.note({ status: 200 });
    },
  };
}

export function json(statusCode: number, value: unknown): Response {
  return { statusCode, headers: HEADERS, body: writeJson(value) };
}

/** Compresses an answer that Lambda might not carry otherwise. */
function success({ headers }: Event, value: unknown): Response {
  const plain = json(200, value);
  const { body = '' } = plain;
  const bytes = Buffer.byteLength(body);
  if (bytes <= SURELY_FITS) return plain;
  const sent = /\bgzip\b(?!;\s*q=0(?:\.0*)?\s*(?:,|$))/i.test(headers['accept-encoding'] ?? '')
    ? compressed(body)
    : plain;
  if (bytes <= LIMITS.replyBytes && Buffer.byteLength(JSON.stringify(sent.body)) <= MOST_SENT) return sent;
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
