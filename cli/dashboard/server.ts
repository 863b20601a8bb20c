import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { distPath } from '../../infra/dist.ts';
import {
  closeServer,
  listenOnLoopback,
  portOf,
  send,
  serve,
  splitTarget,
  urlOf,
} from '../../infra/local/http.ts';
import { ApiError } from '../../shared/contract/api/client.ts';
import type { DashboardSession } from '../../shared/contract/api/dashboard.ts';
import { bearerOf } from '../../shared/contract/api/token.ts';
import { ERROR_STATUS, hasCode, messageOf, WispError } from '../../shared/contract/errors.ts';
import { CommandError } from '../errors.ts';
import type { ControllerRecord } from '../home/settings.ts';
import { Admission } from './admission.ts';
import { relayTo } from './relay.ts';

const FILES = [
  { path: '/', name: 'index.html', type: 'text/html; charset=utf-8' },
  { path: '/main.js', name: 'main.js', type: 'text/javascript; charset=utf-8' },
  { path: '/main.css', name: 'main.css', type: 'text/css; charset=utf-8' },
  { path: '/icon.svg', name: 'icon.svg', type: 'image/svg+xml' },
];

const HEADERS = new Map([
  [
    'content-security-policy',
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
      "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
      "require-trusted-types-for 'script'; trusted-types 'none'",
  ],
  ['cross-origin-opener-policy', 'same-origin'],
  ['cross-origin-resource-policy', 'same-origin'],
  ['x-content-type-options', 'nosniff'],
  ['referrer-policy', 'same-origin'],
  ['cache-control', 'no-store'],
]);

export interface Dashboard {
  /** The one link that works now. Its code is in the fragment, which no browser sends anywhere. */
  link(): string;
  close(): Promise<void>;
}

export interface DashboardOptions {
  controller: ControllerRecord;
  /** 0 for any that is free. */
  port: number;
  onLinkUsed(): void;
}

export async function serveDashboard({ controller, port, onLinkUsed }: DashboardOptions): Promise<Dashboard> {
  const files = await Promise.all(
    FILES.map(async (file) => ({ ...file, text: await readFile(distPath('dashboard', file.name), 'utf8') })),
  );
  const admission = new Admission();
  const relay = relayTo(controller);
  const server = await listenOnLoopback(port).catch((error) => {
    if (!hasCode(error, 'EADDRINUSE')) throw error;
    throw new CommandError(`port ${port} is in use`, 'Choose another, or leave out --port.');
  });
  const ownOrigin = new URL(urlOf(server));

  function startSession(code: string): DashboardSession {
    const key = admission.redeem(code);
    if (!key) throw new WispError('unauthorized', 'this link has been used, or is of an earlier run');
    onLinkUsed();
    return { key, controller: controller.name, user: controller.user };
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, headers } = request;
    const { path, query } = splitTarget(request);
    // Against DNS rebinding: a site that points its own name at this address still sends that name as the host.
    if (headers.host !== ownOrigin.host) {
      throw new WispError('forbidden', `the dashboard answers only at 127.0.0.1:${portOf(server)}`);
    }
    const file = files.find((each) => each.path === path);
    if (file && method === 'GET') return send(response, 200, file.type, file.text);

    const { origin = ownOrigin.origin, 'sec-fetch-site': site = 'same-origin' } = headers;
    if (origin !== ownOrigin.origin || site !== 'same-origin') {
      throw new WispError('forbidden', 'the dashboard answers only its own page');
    }
    // Not a cookie, which the browser would also send to every other port of this host.
    const bearer = bearerOf(headers.authorization) ?? '';
    if (method === 'POST' && path === '/session') return sendJson(response, 200, startSession(bearer));
    if (!admission.admits(bearer)) throw new WispError('unauthorized', 'this page has no valid key');
    if (method !== 'GET' || !path.startsWith('/api/')) {
      throw new WispError('forbidden', 'the dashboard does not pass that call on');
    }
    const abandoned = new AbortController();
    response.on('close', () => abandoned.abort());
    sendJson(
      response,
      200,
      await relay(path.slice('/api/'.length), new URLSearchParams(query), abandoned.signal),
    );
  }

  serve(server, (request, response) => {
    response.setHeaders(HEADERS);
    answer(request, response).catch((error) => sendError(response, error));
  });
  return { link: () => `${ownOrigin.href}#code=${admission.code}`, close: () => closeServer(server) };
}

function sendJson(response: ServerResponse, status: number, body: unknown): void {
  send(response, status, 'application/json', JSON.stringify(body));
}

/** Whatever went wrong at the controller is a 502, so that a 401 is always about the page's own key. */
function sendError(response: ServerResponse, error: unknown): void {
  const known = error instanceof ApiError || error instanceof WispError;
  const { code, hint } = known ? error : { code: 'internal', hint: undefined };
  const status = error instanceof WispError ? ERROR_STATUS[error.code] : 502;
  sendJson(response, status, { error: { code, message: messageOf(error), hint } });
}
