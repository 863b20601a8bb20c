import { unescape as decode } from 'node:querystring';
import type { Duplex } from 'node:stream';

/** Asks a proxy for a connection to the host of a URL with TLS, since the WebSocket client takes no dispatcher. */
export async function openTunnel(proxy: string, target: URL, signal: AbortSignal): Promise<Duplex> {
  const { Client } = (await import('undici')).default;
  const { origin, username, password } = new URL(proxy);
  const host = `${target.hostname}:${target.port || 443}`;
  const login = Buffer.from(decode(`${username}:${password}`)).toString('base64');
  const headers = { host, ...(username && { 'proxy-authorization': `Basic ${login}` }) };
  const client = new Client(origin);
  const { statusCode, socket } = await client
    .connect({ path: host, headers, signal })
    .finally(() => client.close());
  if (statusCode === 200) return socket;
  socket.on('error', () => {}).destroy();
  throw new Error(`the proxy answered with HTTP ${statusCode}`);
}
