// LXD's REST API, which Incus has too. Releases differ in which calls start an operation, so every call may.

import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import * as z from 'zod';
import { messageOf } from '../errors.ts';
import { formatDuration, SECOND } from '../text/duration.ts';
import { parseJson } from '../text/json.ts';
import { connectTo, type LxdAddress } from './connection.ts';
import { type Environment, listOf, type Operation, operation, server } from './schemas.ts';

const REQUEST_TIMEOUT = 12 * SECOND;
/** Leaves a worker the time for two more requests that time out. */
const PATIENCE = 30 * SECOND;
const LONGEST_WAIT_SECONDS = 5;

const SUCCESS = 200;
const FAILURE = 400;
/** LXD gives these no code of their own. */
const CLASH = /is busy running|non-reusable operation|already exists|is already (running|stopped)/i;

const reply = z.discriminatedUnion('type', [
  z.object({ type: z.literal('sync'), metadata: z.unknown() }),
  z.object({ type: z.literal('async'), metadata: operation }),
  z.object({ type: z.literal('error'), error: z.string(), error_code: z.number() }),
]);
type Reply = Exclude<z.output<typeof reply>, { type: 'error' }> & { etag: string | undefined };

/** LXD answered, and said no. `status` is absent if it took the request, and the operation then failed. */
export class LxdRefusal extends Error {
  override readonly name = 'LxdRefusal';
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

/** An operation still runs or has been forgotten. Only reading the object tells more. */
export class Unfinished extends Error {
  override readonly name: string = 'Unfinished';
}

/** Another request, or what it made, was in the way. That usually passes. */
export class Clash extends Unfinished {
  override readonly name: string = 'Clash';
}

export function ifAbsent(error: unknown): undefined {
  if (!(error instanceof LxdRefusal && error.status === 404)) throw error;
}

export function ifUnfinished(error: unknown): undefined {
  if (!(error instanceof Unfinished)) throw error;
}

/** A template tag for a path under /1.0, which escapes each name. */
export function path(parts: TemplateStringsArray, ...names: string[]): string {
  return String.raw(parts, ...names.map(encodeURIComponent));
}

/** One project of a daemon, for one task: all its waits for operations share a deadline. */
export class Lxd {
  readonly project: string;
  /** The socket or the endpoint, for messages. */
  readonly where: string;
  readonly #address: LxdAddress;
  readonly #deadline: number;

  constructor(address: LxdAddress, project = 'default', patience = PATIENCE) {
    this.project = project;
    this.where = 'socket' in address ? address.socket : address.endpoint;
    this.#address = address;
    this.#deadline = performance.now() + patience;
  }

  get isOutOfTime(): boolean {
    return performance.now() >= this.#deadline;
  }

  async read<Value>(target: string, schema: z.ZodType<Value>): Promise<Value> {
    return (await this.readForUpdate(target, schema)).value;
  }

  find<Value>(target: string, schema: z.ZodType<Value>): Promise<Value | undefined> {
    return this.read(target, schema).catch(ifAbsent);
  }

  /** A collection that does not exist, as that of a deleted project, is empty. */
  async list<Item>(collection: string, item: z.ZodType<Item>): Promise<Item[]> {
    return (await this.find(`${collection}?recursion=1`, listOf(item))) ?? [];
  }

  async readForUpdate<Value>(
    target: string,
    schema: z.ZodType<Value>,
  ): Promise<{ value: Value; etag?: string | undefined }> {
    const { metadata, etag } = await this.#send('GET', target);
    const parsed = schema.safeParse(metadata);
    if (parsed.success) return { value: parsed.data, etag };
    throw new Error(`LXD at ${this.where} gave an unexpected ${target}: ${z.prettifyError(parsed.error)}`);
  }

  /** Returns once it is done. With an `etag`, it is a `Clash` if the object has changed since that reading. */
  async write(
    method: 'POST' | 'PUT' | 'DELETE',
    target: string,
    body?: object,
    etag?: string,
  ): Promise<void> {
    const answer = await this.#send(method, target, body, etag);
    if (answer.type === 'async') await this.finish(answer.metadata);
  }

  /** Throws unless the server trusts this client. */
  async environment(): Promise<Environment> {
    const { environment } = await this.read('', server);
    if (environment?.server) return environment;
    throw new LxdRefusal(`LXD at ${this.where} does not trust the credential's certificate`, 403);
  }

  /** The unfinished operations that name this instance, whether or not it exists yet. */
  async operationsOn(instance: string): Promise<Operation[]> {
    const byStatus = await this.find('/operations?recursion=1', z.record(z.string(), listOf(operation)));
    return Object.values(byStatus ?? {})
      .flat()
      .filter((each) => each.class === 'task' && each.status_code < SUCCESS)
      .filter((each) => instancesOf(each).includes(instance));
  }

  async finish(started: Operation): Promise<void> {
    let current: Operation | undefined = started;
    while (current.status_code < SUCCESS) {
      if (this.isOutOfTime) throw new Unfinished(`LXD is still ${started.description.toLowerCase()}`);
      current = await this.#waitFor(started.id);
      // LXD keeps a finished operation for five seconds, and none across a restart.
      if (!current) throw new Unfinished(`LXD has forgotten ${started.description.toLowerCase()}`);
    }
    if (current.status_code === SUCCESS) return;
    throw refusal(current.status_code === FAILURE ? current.err : 'the operation was cancelled');
  }

  /** Some releases answer a wait that fails or times out with an error, and not with the operation. */
  #waitFor(id: string): Promise<Operation | undefined> {
    const left = Math.ceil((this.#deadline - performance.now()) / SECOND);
    const seconds = String(Math.max(1, Math.min(left, LONGEST_WAIT_SECONDS)));
    return this.read(path`/operations/${id}/wait?timeout=${seconds}`, operation).catch((error: unknown) => {
      if (!(error instanceof LxdRefusal || error instanceof Unfinished)) throw error;
      return this.find(path`/operations/${id}`, operation);
    });
  }

  async #send(method: string, target: string, body?: object, etag?: string): Promise<Reply> {
    const url = `/1.0${target}${target.includes('?') ? '&' : '?'}${path`project=${this.project}`}`;
    const { response, content } = await this.#exchange(method, url, JSON.stringify(body), etag);
    const answer = reply.safeParse(parseJson(content)).data;
    // Only LXD itself can say that something is absent. A proxy's 404 proves nothing.
    if (!answer)
      throw new Error(`${this.where} answered with HTTP ${response.statusCode}, and not as LXD does`);
    if (answer.type !== 'error') return { ...answer, etag: response.headers.etag };
    if (answer.error_code !== 403) throw refusal(answer.error, answer.error_code);
    throw new LxdRefusal(`LXD at ${this.where} refuses this client (${answer.error})`, 403);
  }

  async #exchange(
    method: string,
    url: string,
    body: string | undefined,
    etag: string | undefined,
  ): Promise<{ response: IncomingMessage; content: string }> {
    const signal = AbortSignal.timeout(REQUEST_TIMEOUT);
    const host = 'socket' in this.#address ? 'lxd' : new URL(this.#address.endpoint).host;
    const headers = { host, 'content-type': 'application/json', ...(etag && { 'if-match': etag }) };
    try {
      const socket = await connectTo(this.#address, signal);
      const sent = request({ createConnection: () => socket, method, path: url, headers, signal });
      // An error after the headers also ends the response, which reports it.
      const [response] = (await once(sent.on('error', () => {}).end(body), 'response')) as [IncomingMessage];
      return { response, content: await text(response) };
    } catch (cause) {
      const fault = signal.aborted
        ? `no answer in ${formatDuration(REQUEST_TIMEOUT)}`
        : messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
      throw new Error(`LXD at ${this.where} is unreachable (${fault})`, { cause });
    }
  }
}

function instancesOf({ resources, metadata }: Operation): string[] {
  const urls = [...Object.values(resources).flat(), metadata?.entity_url ?? ''];
  return urls.filter((url) => /^\/1\.0\/instances\/[^/]+$/.test(url)).map(nameIn);
}

function refusal(message: string, status?: number): Error {
  const isClash = status === 409 || status === 412 || CLASH.test(message);
  return isClash ? new Clash(message) : new LxdRefusal(message, status);
}

/** The name at the end of a URL such as `/1.0/instances/NAME?project=P`. */
export function nameIn(url: string): string {
  return decodeURIComponent(url.replace(/\?.*/, '').replace(/.*\//, ''));
}
