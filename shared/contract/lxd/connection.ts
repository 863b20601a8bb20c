// The way to an LXD or Incus daemon: its socket on this host, or TLS to a server whose certificate is pinned.

import { createHash, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { connect as connectPlainly, isIP, type Socket } from 'node:net';
import { connect as connectWithTls, type TLSSocket } from 'node:tls';

export interface RemoteLxd {
  endpoint: string;
  /** The SHA-256 hash of the server's certificate, in hex. No authority and no host name is consulted. */
  fingerprint: string;
  /** The client's certificate and key, as PEM. */
  cert: string;
  key: string;
}

export type LxdAddress = { socket: string } | RemoteLxd;

export function fingerprintOf(certificate: string | X509Certificate): string {
  const { raw } = typeof certificate === 'string' ? new X509Certificate(certificate) : certificate;
  return createHash('sha256').update(raw).digest('hex');
}

/** Nothing is sent until the server has shown the pinned certificate. */
export async function connectTo(address: LxdAddress, signal: AbortSignal): Promise<Socket> {
  const socket = 'socket' in address ? connectPlainly(address.socket) : startTls(address);
  try {
    await once(socket, 'socket' in address ? 'connect' : 'secureConnect', { signal });
    if ('fingerprint' in address) checkPin(socket as TLSSocket, address.fingerprint);
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

function startTls({ endpoint, cert, key }: RemoteLxd): TLSSocket {
  const url = new URL(endpoint);
  if (url.protocol !== 'https:') throw new Error('LXD serves only HTTPS');
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const port = Number(url.port || 443);
  return connectWithTls({
    host,
    port,
    cert,
    key,
    rejectUnauthorized: false,
    ...(!isIP(host) && { servername: host }),
  });
}

function checkPin(socket: TLSSocket, pinned: string): void {
  const certificate = socket.getPeerX509Certificate();
  const shown = certificate && fingerprintOf(certificate);
  if (shown === pinned) return;
  throw new Error(`its certificate is ${shown?.slice(0, 12)}, and not the pinned ${pinned.slice(0, 12)}`);
}
