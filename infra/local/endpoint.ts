import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { type Credentials, sha256Hex } from './credentials.ts';
import { readBody, send } from './http.ts';
import { asServiceError, needsOf, type Observer } from './observer.ts';
import { schedulerCall } from './scheduler/endpoint.ts';
import { type Service, ServiceError, Unsupported } from './service.ts';

const MAX_REQUEST_BYTES = 16 * 1024 * 1024;
const CONTENT_TYPE = 'application/x-amz-json-1.0';

/** Serves AWS's JSON protocols. `services` is keyed by the prefix of the X-Amz-Target header. */
export function jsonEndpoint(
  services: Record<string, Service>,
  credentials: Credentials,
  observer: Observer,
): RequestListener {
  const operations = new Map<string, Service[string]>(
    Object.entries(services).flatMap(([prefix, service]) =>
      Object.entries(service).map(([name, operation]) => [`${prefix}.${name}`, operation] as const),
    ),
  );

  async function perform(request: IncomingMessage, body: Buffer | undefined): Promise<object> {
    if (!body) throw new ServiceError('RequestEntityTooLarge', 'The request is too large', 413);
    const { role } = await credentials.verify(request, sha256Hex(body));
    const content: object = body.length > 0 ? JSON.parse(body.toString()) : {};
    const { target, input } = schedulerCall(request, content) ?? {
      target: String(request.headers['x-amz-target'] ?? `${request.method} ${request.url}`),
      input: content,
    };
    const operation = operations.get(target);
    if (!operation) throw new Unsupported(target);
    return operation(input as never, needsOf(observer, role));
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await readBody(request, MAX_REQUEST_BYTES);
    try {
      send(response, 200, CONTENT_TYPE, JSON.stringify(await perform(request, body)));
    } catch (error) {
      const { name, message, status, details } = asServiceError(observer, error);
      send(response, status, CONTENT_TYPE, JSON.stringify({ __type: name, message, ...details }));
    }
  }

  // Reading the body fails when the caller leaves before it has sent all of it.
  return (request, response) => void answer(request, response).catch(() => response.destroy());
}
