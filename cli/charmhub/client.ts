import { randomUUID } from 'node:crypto';
import pRetry, { AbortError } from 'p-retry';
import type * as z from 'zod';
import { checkCharmhubUrl, DEFAULT_CHARMHUB_URL } from '../../shared/contract/charm/charmhub-url.ts';
import { downloadFile } from '../../shared/contract/host/download.ts';
import { networkFault, readResponse } from '../../shared/contract/http.ts';
import { formatBytes, LIMITS } from '../../shared/contract/limits.ts';
import { cut } from '../../shared/contract/text/cut.ts';
import { MINUTE } from '../../shared/contract/text/duration.ts';
import { parseJson } from '../../shared/contract/text/json.ts';
import { withDeadline } from '../../shared/contract/timing.ts';
import { WISP_VERSION } from '../../shared/contract/version.ts';
import type { ModelConnection } from '../connection.ts';
import { CommandError } from '../errors.ts';
import { fetchByProxy } from './proxy.ts';
import {
  type Download,
  ENTITY_FIELDS,
  FIND_FIELDS,
  faultReply,
  findReply,
  type HubBase,
  type HubInfo,
  type HubMatch,
  type HubOutcome,
  INFO_FIELDS,
  infoReply,
  refreshReply,
} from './replies.ts';

/** Charmhub takes a channel with a base, or a revision with none. */
export type ReleaseQuery = { name: string } & (
  | { channel: string; base: HubBase }
  | { revision: number; base: null; 'resource-revisions'?: { name: string; revision: number }[] }
);

const REPLY_BYTES = 4 * LIMITS.requestBytes;
const RETRIES = { retries: 2, minTimeout: 200, randomize: true };

/** Charmhub's public API. It is sent nothing about the model or the user. */
export class Charmhub {
  readonly #url: string;
  readonly #signal: AbortSignal;

  /** Without a URL it takes CHARMHUB_URL, and then the public Charmhub. */
  constructor(url: string | undefined, signal: AbortSignal = new AbortController().signal) {
    this.#url = checkCharmhubUrl(url ?? (process.env.CHARMHUB_URL || DEFAULT_CHARMHUB_URL));
    this.#signal = signal;
  }

  static async of({ client, model }: ModelConnection, signal?: AbortSignal): Promise<Charmhub> {
    const config = await client.call('getModelConfig', { model }, signal);
    const setting = config['charmhub-url'];
    return new Charmhub(setting?.source === 'model' ? String(setting.value) : undefined, signal);
  }

  async release(query: ReleaseQuery): Promise<HubOutcome> {
    const actions = [{ action: 'install', 'instance-key': randomUUID(), ...query }];
    const body = JSON.stringify({ context: [], actions, fields: ENTITY_FIELDS });
    return (await this.#call('refresh', refreshReply, body)).results[0];
  }

  info(name: string, channel?: string): Promise<HubInfo> {
    const query = new URLSearchParams({ fields: INFO_FIELDS.join(), ...(channel && { channel }) });
    return this.#call(`info/${encodeURIComponent(name)}?${query}`, infoReply);
  }

  async find(filters: Record<string, string>): Promise<HubMatch[]> {
    const query = new URLSearchParams({ ...filters, fields: FIND_FIELDS.join() });
    return (await this.#call(`find?${query}`, findReply)).results;
  }

  async download(what: string, { url, ...expected }: Download, path: string): Promise<void> {
    const signal = this.#signal;
    if (expected.size > LIMITS.archiveBytes) {
      throw new CommandError(`${what} is larger than the limit of ${formatBytes(LIMITS.archiveBytes)}`);
    }
    const attempt = (): Promise<void> => downloadFile(url, path, expected, signal, fetchByProxy);
    await pRetry(attempt, { ...RETRIES, signal }).catch((error) => {
      throw new CommandError(`cannot download ${what}: ${networkFault(error)}`, 'Nothing of it was used.');
    });
  }

  async #call<Reply>(path: string, schema: z.ZodType<Reply>, body?: string): Promise<Reply> {
    const { status, content } = await pRetry(() => this.#send(path, body), {
      ...RETRIES,
      signal: this.#signal,
    }).catch((error) => this.#fail(`is unavailable (${networkFault(error)})`));
    const [fault] = faultReply.safeParse(content).data?.['error-list'] ?? [];
    if (fault) throw new CommandError(`Charmhub says: ${cut(fault.message, LIMITS.messageLength)}`);
    if (status !== 200) this.#fail(`answered HTTP ${status}`);
    if (content === undefined) this.#fail('did not answer in JSON');
    const { data, error } = schema.safeParse(content);
    const issue = error?.issues[0];
    return (
      data ?? this.#fail(`gave a reply that Wisp cannot use (${issue?.path.join('.')}: ${issue?.message})`)
    );
  }

  async #send(path: string, body: string | undefined): Promise<{ status: number; content: unknown }> {
    const response = await fetchByProxy(`${this.#url}/v2/charms/${path}`, {
      method: body ? 'POST' : 'GET',
      headers: {
        accept: 'application/json',
        'content-type': 'application/json',
        'user-agent': `wisp/${WISP_VERSION}`,
      },
      body,
      signal: withDeadline(this.#signal, MINUTE),
    });
    const text = await readResponse(response, REPLY_BYTES);
    if (text === undefined) throw new AbortError(`its reply is longer than ${formatBytes(REPLY_BYTES)}`);
    const { status } = response;
    if (status >= 500 || status === 429) throw new Error(`HTTP ${status}`);
    return { status, content: parseJson(text) };
  }

  #fail(cause: string): never {
    throw new CommandError(
      `Charmhub at ${this.#url} ${cause}`,
      'The model setting charmhub-url says where it is.',
    );
  }
}
