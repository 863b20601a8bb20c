import { type RequestOptions, request } from 'node:https';
import { text } from 'node:stream/consumers';
import type { KubernetesObject, V1DeleteOptions } from '@kubernetes/client-node';
import pRetry from 'p-retry';
import { messageOf } from '../errors.ts';
import { formatDuration, SECOND } from '../text/duration.ts';
import { parseJson } from '../text/json.ts';

/** Short enough that a request to the controller can say why it failed before its own time is up. */
const REQUEST_TIMEOUT = 8 * SECOND;
const PAGE_SIZE = 500;
const METADATA_ONLY = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';

/** The API server answered, and said no. */
export class ClusterRefusal extends Error {
  override readonly name = 'ClusterRefusal';
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function isRefusal(error: unknown, status: 404 | 409): boolean {
  return error instanceof ClusterRefusal && error.status === status;
}

export function ifAbsent(error: unknown): undefined {
  if (!isRefusal(error, 404)) throw error;
}

/** For a create. The caller then checks whose the existing object is. */
export function ifTaken(error: unknown): undefined {
  if (!isRefusal(error, 409)) throw error;
}

/** `attempt` must read afresh each time. */
export function retryConflicts<Result>(attempt: () => Promise<Result>): Promise<Result> {
  const shouldRetry = ({ error }: { error: Error }): boolean => isRefusal(error, 409);
  return pRetry(attempt, { retries: 10, minTimeout: 20, maxTimeout: SECOND, randomize: true, shouldRetry });
}

/** A Kubernetes API server, by path: removal has to list and patch kinds that no typed client knows. */
export class Cluster {
  readonly endpoint: string;
  readonly #options: RequestOptions;

  /** `options` says whom to trust, and who is calling. */
  constructor(endpoint: string, options: RequestOptions) {
    this.endpoint = endpoint.replace(/\/+$/, '');
    this.#options = options;
  }

  read<Value>(path: string): Promise<Value> {
    return this.#send('GET', path);
  }

  find<Value>(path: string): Promise<Value | undefined> {
    return this.read<Value>(path).catch(ifAbsent);
  }

  /** Gives only each object's metadata, so no Secret's content is read. */
  async list(path: string, query: Record<string, string> = {}): Promise<KubernetesObject[]> {
    const found: KubernetesObject[] = [];
    for (let next: string | undefined = ''; next !== undefined; ) {
      const search = new URLSearchParams({ ...query, limit: String(PAGE_SIZE), continue: next });
      const page: { items: KubernetesObject[] | null; metadata: { continue?: string } } = await this.#send(
        'GET',
        `${path}?${search}`,
        undefined,
        { accept: METADATA_ONLY },
      );
      found.push(...(page.items ?? []));
      next = page.metadata.continue || undefined;
    }
    return found;
  }

  create<Value>(collection: string, object: Value): Promise<Value> {
    return this.#send('POST', collection, object);
  }

  /** Refused with 409 if the object has changed since it was read. */
  replace<Value>(path: string, object: Value): Promise<Value> {
    return this.#send('PUT', path, object);
  }

  /** Changes the object that was seen, and never another that has taken its name. */
  patch<Value>(
    path: string,
    seen: KubernetesObject,
    fields: { metadata?: object; spec?: object },
  ): Promise<Value> {
    const body = { ...fields, metadata: { ...fields.metadata, uid: seen.metadata?.uid } };
    return this.#send('PATCH', path, body, { 'content-type': 'application/merge-patch+json' });
  }

  /** Deletes the object that was seen, and never another that has taken its name. */
  async delete(path: string, seen: KubernetesObject, options: V1DeleteOptions = {}): Promise<void> {
    const preconditions = { ...options.preconditions, uid: seen.metadata?.uid };
    await this.#send('DELETE', path, { ...options, preconditions }).catch(ifAbsent);
  }

  async #send<Value>(method: string, path: string, body?: unknown, headers = {}): Promise<Value> {
    const { status, answer } = await this.#exchange(method, path, body, headers);
    const parsed = parseJson(answer) as Record<string, unknown> | undefined;
    if (status < 300 && parsed) return parsed as Value;
    if (status === 401)
      throw new ClusterRefusal(status, `the cluster at ${this.endpoint} does not accept the credential`);
    // Only Kubernetes itself can say that something is absent. A proxy's 404 proves nothing.
    if (parsed?.kind === 'Status') throw new ClusterRefusal(status, String(parsed.message));
    const cause = `${this.endpoint} answered with HTTP ${status}`;
    throw status >= 500
      ? new ClusterRefusal(status, cause)
      : new Error(`${cause}, and not as Kubernetes does`);
  }

  async #exchange(
    method: string,
    path: string,
    body: unknown,
    headers: Record<string, string>,
  ): Promise<{ status: number; answer: string }> {
    const signal = AbortSignal.timeout(REQUEST_TIMEOUT);
    const payload = JSON.stringify(body) ?? '';
    const all = {
      accept: 'application/json',
      'content-type': 'application/json',
      'content-length': Buffer.byteLength(payload),
      ...headers,
      ...this.#options.headers,
    };
    try {
      return await new Promise((resolve, reject) => {
        request(`${this.endpoint}${path}`, { ...this.#options, method, headers: all, signal }, (response) =>
          text(response).then((answer) => resolve({ status: response.statusCode ?? 0, answer }), reject),
        )
          .on('error', reject)
          .end(payload);
      });
    } catch (error) {
      const cause = signal.aborted
        ? `no answer in ${formatDuration(REQUEST_TIMEOUT)}`
        : messageOf(error instanceof AggregateError ? error.errors[0] : error);
      throw new Error(`the cluster at ${this.endpoint} is unreachable (${cause})`);
    }
  }
}
