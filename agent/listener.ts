import { once } from 'node:events';
import { WebSocket } from 'ws';
import { pinnedAuthority } from '../shared/contract/api/pinning.ts';
import { messageOf } from '../shared/contract/errors.ts';
import { MINUTE, SECOND } from '../shared/contract/text/duration.ts';
import { withDeadline } from '../shared/contract/timing.ts';
import { report } from './report.ts';
import { openTunnel } from './tunnel.ts';
import { Bell, backoffMs, pause } from './waiting.ts';

export interface ListenerTimes {
  ping: number;
  renewal: number;
}

const TIMES: ListenerTimes = {
  // API Gateway ends a connection that is idle for 10 minutes, and does not bill pings. A dead connection is
  // noticed within two pings, inside the minute that the controller allows for a poll once a connection ends.
  ping: 20 * SECOND,
  // API Gateway ends any connection after 2 hours.
  renewal: 115 * MINUTE,
};
const HANDSHAKE_MS = 30 * SECOND;
const LONGEST_BACKOFF_MS = 5 * MINUTE;
/** A connection that ends sooner counts as a failure, so that one which flaps is tried ever less often. */
const STEADY_MS = MINUTE;

export interface Address {
  url: URL;
  token: string;
  proxy?: string | undefined;
}

/** Holds the WebSocket on which the controller says "poll". A message carries nothing else, and none is trusted. */
export class Listener {
  readonly #address: () => Address;
  readonly #poll: () => void;
  readonly #times: ListenerTimes;
  readonly #closed = new Bell();
  #socket: WebSocket | undefined;

  /** `poll` is also called when a connection begins or ends, since a wake-up may have been missed just then. */
  constructor(address: () => Address, poll: () => void, times = TIMES) {
    this.#address = address;
    this.#poll = poll;
    this.#times = times;
  }

  get listening(): boolean {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  async run(signal: AbortSignal): Promise<void> {
    for (let failures = 0; !signal.aborted; ) {
      const startedAt = performance.now();
      try {
        await this.#listen(signal);
      } catch (error) {
        if (failures === 0 && !signal.aborted) report(`cannot listen for wake-ups: ${messageOf(error)}`);
        // The controller may have recorded the failed connection's id, and would then send nothing to the older one.
        this.#socket?.terminate();
      }
      if (performance.now() - startedAt > STEADY_MS) failures = 0;
      if (!this.listening) await pause(backoffMs(failures++, LONGEST_BACKOFF_MS), signal).catch(() => {});
    }
  }

  /** Ends when the connection has, or when it is due to be replaced. */
  async #listen(signal: AbortSignal): Promise<void> {
    const { url, token, proxy } = this.#address();
    const tunnel = proxy && { socket: await openTunnel(proxy, url, withDeadline(signal, HANDSHAKE_MS)) };
    const socket = new WebSocket(url, {
      ...tunnel,
      headers: { Authorization: `Bearer ${token}` },
      ca: pinnedAuthority(url),
      handshakeTimeout: HANDSHAKE_MS,
      perMessageDeflate: false,
      maxPayload: 1024,
    });
    socket.on('error', () => {}).on('message', () => this.#poll());
    await once(socket, 'open', { signal });
    // The old connection closes only once the new one is open, or the controller would start to suspect the agent.
    this.#socket?.close();
    this.#socket = socket;
    this.#watch(socket);
    this.#poll();
    // Spread out, so that machines which connected together do not renew together.
    const renewIn = this.#times.renewal * (1 - Math.random() / 10);
    await this.#closed.until(() => !this.listening, signal, renewIn);
  }

  #watch(socket: WebSocket): void {
    let answered = true;
    const pinging = setInterval(() => {
      if (!answered) return socket.terminate();
      answered = false;
      socket.ping();
    }, this.#times.ping);
    socket.on('pong', () => {
      answered = true;
    });
    socket.on('close', () => {
      clearInterval(pinging);
      if (socket !== this.#socket) return;
      this.#poll();
      this.#closed.ring();
    });
  }
}
