// A second way in to the API and the bucket, for other hosts. It passes each request on to the loopback server.

import { once } from 'node:events';
import { request as forward, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import { isIP, isIPv6 } from 'node:net';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { generate } from 'selfsigned';
import { hasCode, WispError } from '../../shared/contract/errors.ts';
import { DAY } from '../../shared/contract/text/duration.ts';
import type { ListenAddress, TlsEndpoint } from './control.ts';
import { type DataFiles, readDataFile, writeDataFile } from './directory.ts';
import { KEEP_ALIVE_MILLISECONDS, portOf, urlOf } from './http.ts';
import { listenForApi } from './port.ts';

/** Every agent and client pins it, so it has to outlast them. */
const CERTIFICATE_LIFETIME = 30 * 365 * DAY;
/** The start of a presigned URL in an answer of the API, up to its bucket. */
const PRESIGNED = /"(http:\/\/127\.0\.0\.1:\d+)(?=\/[^"]*[?&]X-Amz-Signature=)/g;

/** The same host keeps its certificate, and its port unless it is given another. */
export async function listenWithTls(
  directory: string,
  { host, port }: ListenAddress,
  inner: Server,
): Promise<TlsEndpoint> {
  const stored = await readDataFile(directory, 'tls.json');
  const known = stored?.host === host ? stored : undefined;
  const { key, cert } = known ?? (await newCertificate(host));
  const listen = async (candidate: number): Promise<Server> => {
    const server = createServer({ key, cert, keepAliveTimeout: KEEP_ALIVE_MILLISECONDS });
    await once(server.listen(candidate, host), 'listening').catch((error) => {
      if (!hasCode(error, 'EADDRNOTAVAIL', 'ENOTFOUND', 'EAI_AGAIN')) throw error;
      const hint =
        'Give --listen an address of this host that the other hosts can reach, or do without it: start-controller takes --no-listen.';
      throw new WispError('refused', `${host} is not an address of this host`, hint);
    });
    return server;
  };
  const server = await listenForApi(port ?? known?.port, listen, '--listen');
  const apiUrl = `https://${isIPv6(host) ? `[${host}]` : host}:${portOf(server)}`;
  server.on('request', (request, response) => {
    relay(request, response, urlOf(inner), apiUrl).catch(() => response.destroy());
  });
  // A WebSocket's address needs no rewriting, so the loopback server takes the connection itself.
  server.on(
    'upgrade',
    (request, stream, head) => inner.emit('upgrade', request, stream, head) || stream.destroy(),
  );
  await writeDataFile(directory, 'tls.json', { host, port: portOf(server), key, cert });
  return { apiUrl, caCert: cert };
}

/** A presigned URL is signed for the loopback server. It leaves with this address, and comes back under that one. */
async function relay(
  request: IncomingMessage,
  response: ServerResponse,
  innerUrl: string,
  outerUrl: string,
): Promise<void> {
  const { method, url: path } = request;
  const headers = { ...request.headers, host: new URL(innerUrl).host };
  const forwarded = forward(innerUrl, { method, path, headers });
  pipeline(request, forwarded).catch(() => {});
  const [reply] = (await once(forwarded, 'response')) as [IncomingMessage];
  const { statusCode = 502 } = reply;
  // Only long listings are compressed, and they hold no presigned URL.
  if (!path?.startsWith('/v1/') || reply.headers['content-encoding']) {
    return pipeline(reply, response.writeHead(statusCode, reply.headers));
  }
  const body = (await text(reply)).replace(PRESIGNED, (found, origin) =>
    origin === innerUrl ? `"${outerUrl}` : found,
  );
  const { 'transfer-encoding': _, ...kept } = reply.headers;
  response.writeHead(statusCode, { ...kept, 'content-length': Buffer.byteLength(body) }).end(body);
}

/** It is its own authority, and can vouch for nothing else. */
async function newCertificate(host: string): Promise<Pick<DataFiles['tls.json'], 'key' | 'cert'>> {
  const { private: key, cert } = await generate([{ name: 'commonName', value: 'Wisp controller' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    // A host's clock may be behind.
    notBeforeDate: new Date(Date.now() - DAY),
    notAfterDate: new Date(Date.now() + CERTIFICATE_LIFETIME),
    extensions: [
      { name: 'basicConstraints', cA: false },
      { name: 'extKeyUsage', serverAuth: true },
      { name: 'subjectAltName', altNames: [isIP(host) ? { type: 7, ip: host } : { type: 2, value: host }] },
    ],
  });
  return { key, cert };
}
