import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { networkFault } from '../http.ts';

export interface Fingerprint {
  sha256: string;
  size: number;
}

export type Fetch = (url: string, request: RequestInit) => Promise<Response>;

const STALL_TIMEOUT_MS = 60_000;

export async function fingerprintOf(path: string): Promise<Fingerprint> {
  const hash = createHash('sha256');
  let size = 0;
  for await (const chunk of createReadStream(path)) {
    hash.update(chunk);
    size += chunk.length;
  }
  return { sha256: hash.digest('hex'), size };
}

/** Throws unless exactly the expected bytes arrive. The caller deletes what a failure leaves at `path`. */
export async function downloadFile(
  url: string,
  path: string,
  expected: Fingerprint,
  signal: AbortSignal,
  send: Fetch = fetch,
): Promise<void> {
  try {
    await writeFile(path, verified(download(url, signal, send), expected));
  } catch (error) {
    throw new Error(networkFault(error));
  }
}

async function* download(url: string, signal: AbortSignal, send: Fetch): AsyncGenerator<Uint8Array> {
  const stalled = new AbortController();
  const timer = setTimeout(() => stalled.abort(new Error('the download stalled')), STALL_TIMEOUT_MS);
  try {
    const response = await send(url, { signal: AbortSignal.any([signal, stalled.signal]) });
    if (!response.ok || !response.body) throw new Error(`the download failed with HTTP ${response.status}`);
    for await (const chunk of response.body) {
      timer.refresh();
      yield chunk;
    }
  } finally {
    clearTimeout(timer);
    stalled.abort();
  }
}

async function* verified(
  chunks: AsyncIterable<Uint8Array>,
  expected: Fingerprint,
): AsyncGenerator<Uint8Array> {
  const hash = createHash('sha256');
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > expected.size)
      throw new Error(`the download is longer than the expected ${expected.size} bytes`);
    hash.update(chunk);
    yield chunk;
  }
  if (size < expected.size) throw new Error(`the download ended after ${size} of ${expected.size} bytes`);
  const found = hash.digest('hex');
  if (found !== expected.sha256)
    throw new Error(`the download's SHA-256 hash is ${found}, not ${expected.sha256}`);
}
