// API Gateway's WebSocket API: a request authorizer, $connect, $disconnect and PostToConnection.

import { randomBytes, randomUUID } from 'node:crypto';
import { type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import type { APIGatewayAuthorizerResult } from 'aws-lambda';
import { type WebSocket, WebSocketServer } from 'ws';
import { HOUR, MINUTE } from '../../shared/contract/text/duration.ts';
import { type Credentials, sha256Hex } from './credentials.ts';
import { type Functions, functionAt, type LocalFunction } from './function.ts';
import { type Api, apiOf, throttle } from './gateway.ts';
import { decodePath, readBody, send, splitTarget } from './http.ts';
import { asServiceError, needsOf, type Observer } from './observer.ts';
import { ServiceError, Unsupported } from './service.ts';
import type { ResolvedTemplate } from './template.ts';

const LONGEST_CONNECTION = 2 * HOUR;
const LONGEST_SILENCE = 10 * MINUTE;
const MAX_MESSAGE_BYTES = 128 * 1024;
const CLOSE = { goingAway: 1001, unacceptable: 1003 };

interface Peer {
  socket: WebSocket;
  silence: NodeJS.Timeout;
}

export class SocketGateway {
  readonly #api: Api;
  readonly #handlers: Record<'authorizer' | 'connect' | 'disconnect', LocalFunction>;
  readonly #credentials: Credentials;
  readonly #observer: Observer;
  readonly #admit: () => boolean;
  readonly #server = new WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_BYTES });
  readonly #peers = new Map<string, Peer>();

  constructor(
    template: ResolvedTemplate,
    functions: Functions,
    credentials: Credentials,
    observer: Observer,
  ) {
    this.#api = apiOf(template, 'WEBSOCKET');
    this.#credentials = credentials;
    this.#observer = observer;
    this.#admit = throttle(this.#api.stage);
    const routes = new Map(this.#api.routes.map((route) => [route.key, route]));
    const other = [...routes.keys()].find((key) => key !== '$connect' && key !== '$disconnect');
    if (other) throw new Unsupported(`the WebSocket route ${other}`);
    const behind = (uri = 'that is missing'): LocalFunction =>
      functionAt(functions, /\/functions\/(.+)\/invocations$/.exec(uri)?.[1] ?? uri);
    this.#handlers = {
      authorizer: behind(routes.get('$connect')?.authorizerUri),
      connect: behind(routes.get('$connect')?.uri),
      disconnect: behind(routes.get('$disconnect')?.uri),
    };
  }

  /** Takes a server's `upgrade` event. */
  async upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): Promise<void> {
    stream.on('error', () => {});
    const context = {
      connectionId: randomBytes(11).toString('base64url'),
      connectedAt: Date.now(),
      stage: this.#api.stage.StageName,
      identity: { sourceIp: request.socket.remoteAddress ?? '' },
    };
    const outcome = await this.#accept(request, context).catch(() => 500);
    if (typeof outcome === 'number') {
      stream.end(`HTTP/1.1 ${outcome} ${STATUS_CODES[outcome]}\r\nContent-Length: 0\r\n\r\n`, () =>
        stream.destroy(),
      );
      return;
    }
    this.#server.handleUpgrade(request, stream, head, (socket) =>
      this.#keep(context.connectionId, socket, { ...context, ...outcome }),
    );
  }

  /** Serves the management API. Returns false, having done nothing, for any other request. */
  manage(request: IncomingMessage, response: ServerResponse): boolean {
    const prefix = `/${this.#api.stage.StageName}/@connections/`;
    const path = decodePath(splitTarget(request).path);
    if (!path?.startsWith(prefix)) return false;
    this.#post(request, path.slice(prefix.length)).then(
      () => response.end(),
      (error) => {
        const { name, message, status } = asServiceError(this.#observer, error);
        response.setHeader('x-amzn-errortype', name);
        send(response, status, 'application/json', JSON.stringify({ message }));
      },
    );
    return true;
  }

  /** Ends every connection as a crash would, with no `$disconnect`. */
  stop(): void {
    this.#peers.clear();
    this.#server.close();
    for (const socket of this.#server.clients) socket.terminate();
  }

  /** Gives what the authorizer said of the caller, or the status of a refusal. */
  async #accept(request: IncomingMessage, context: object): Promise<number | { authorizer: object }> {
    const { arn, stage } = this.#api;
    if (splitTarget(request).path !== `/${stage.StageName}`) return 403;
    if (!this.#admit()) return 429;
    if (!request.headers.authorization) return 401;
    const { headers } = request;
    const requestContext = { ...context, ...eventNamed('CONNECT') };
    const methodArn = `${arn}/${stage.StageName}/$connect`;
    const asking = this.#handlers.authorizer.invoke({ type: 'REQUEST', methodArn, headers, requestContext });
    const { policyDocument, principalId, context: said } = (await asking) as APIGatewayAuthorizerResult;
    if (policyDocument.Statement[0]?.Effect !== 'Allow') return 403;
    const authorizer = { ...said, principalId };
    const connecting = this.#handlers.connect.invoke({
      headers,
      requestContext: { ...requestContext, authorizer },
    });
    const { statusCode } = (await connecting) as { statusCode: number };
    return statusCode === 200 ? { authorizer } : statusCode;
  }

  #keep(id: string, socket: WebSocket, context: object): void {
    const endAfter = (milliseconds: number): NodeJS.Timeout =>
      setTimeout(() => socket.close(CLOSE.goingAway, 'Going away'), milliseconds);
    const [age, silence] = [endAfter(LONGEST_CONNECTION), endAfter(LONGEST_SILENCE)];
    this.#peers.set(id, { socket, silence });
    socket.on('error', () => {});
    socket.on('ping', () => silence.refresh());
    socket.on('message', () => socket.close(CLOSE.unacceptable, 'No route takes a message'));
    socket.on('close', () => {
      clearTimeout(age);
      clearTimeout(silence);
      if (!this.#peers.delete(id)) return;
      // The function logs its own failure, and nobody is left to hear of it.
      this.#handlers.disconnect
        .invoke({ requestContext: { ...context, ...eventNamed('DISCONNECT') } })
        .catch(() => {});
    });
  }

  async #post(request: IncomingMessage, id: string): Promise<void> {
    const body = await readBody(request, MAX_MESSAGE_BYTES);
    if (!body) throw new ServiceError('PayloadTooLargeException', 'A message is at most 128 KB', 413);
    const { role } = await this.#credentials.verify(request, sha256Hex(body));
    if (request.method !== 'POST') throw new Unsupported(`${request.method} on a connection`);
    const { arn, stage } = this.#api;
    const resource = `${arn}/${stage.StageName}/POST/@connections/{connectionId}`;
    needsOf(this.#observer, role)('execute-api:ManageConnections', resource);
    const peer = this.#peers.get(id);
    if (!peer) throw new ServiceError('GoneException', 'The connection is gone', 410);
    peer.silence.refresh();
    peer.socket.send(body, { binary: false });
  }
}

function eventNamed(eventType: 'CONNECT' | 'DISCONNECT'): object {
  return { eventType, routeKey: `$${eventType.toLowerCase()}`, requestId: randomUUID() };
}
