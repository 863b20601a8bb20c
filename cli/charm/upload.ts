import { createReadStream } from 'node:fs';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import pRetry, { AbortError } from 'p-retry';
import { pinnedAuthority } from '../../shared/contract/api/pinning.ts';
import type { Output } from '../../shared/contract/api/routes/index.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import { MINUTE } from '../../shared/contract/text/duration.ts';
import type { ModelConnection } from '../connection.ts';
import { CommandError } from '../errors.ts';

export interface Archive {
  archivePath: string;
  sha256: string;
  size: number;
}

/** Gives the id by which a request can use the file. */
export async function uploadFile(
  { client, model }: ModelConnection,
  what: string,
  archive: Archive,
  signal: AbortSignal,
): Promise<string> {
  const upload = await client.call(
    'startUpload',
    { model, sha256: archive.sha256, size: archive.size },
    signal,
  );
  const attempt = async (): Promise<void> => {
    const { statusCode = 0 } = await put(upload, archive, signal);
    if (statusCode >= 200 && statusCode < 300) return;
    const error = new Error(`the charm store answered HTTP ${statusCode}`);
    throw statusCode >= 500 || statusCode === 429 || statusCode === 408 ? error : new AbortError(error);
  };
  try {
    await pRetry(attempt, { retries: 4, minTimeout: 200, randomize: true, signal });
  } catch (error) {
    throw new CommandError(`cannot upload ${what}: ${messageOf(error)}`, 'The model is as it was.');
  }
  return upload.id;
}

/** Streams with node:http, because `fetch` keeps a request's whole body in memory. */
function put(
  { url, headers }: Output<'startUpload'>,
  archive: Archive,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const send = url.startsWith('https:') ? httpsRequest : httpRequest;
  return new Promise((resolve, reject) => {
    const request = send(url, { method: 'PUT', headers, signal, timeout: MINUTE, ca: pinnedAuthority(url) });
    const file = createReadStream(archive.archivePath);
    request.setHeader('content-length', archive.size);
    request.on('error', reject).on('close', () => file.destroy());
    request.on('timeout', () => request.destroy(new Error('the connection stalled')));
    request.on('response', (response) => {
      resolve(response);
      request.destroy();
    });
    file.on('error', (error) => request.destroy(error)).pipe(request);
  });
}
