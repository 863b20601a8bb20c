import { ApiError, WispClient } from '../shared/contract/api/client.ts';
import type { Input, Output, RouteName } from '../shared/contract/api/routes/index.ts';
import {
  type AgentConfig,
  readAgentConfig,
  writeAgentConfig,
} from '../shared/contract/host/machine-directory.ts';
import { report } from './report.ts';
import { backoffMs, pause } from './waiting.ts';

export const LONGEST_RETRY_MS = 5000;

/**
 * Whether our controller did not answer. A refused token counts, since another controller may have taken its
 * address.
 */
export function isUnanswered(error: unknown): error is ApiError {
  return error instanceof ApiError && (error.transient || ['unauthorized', 'bad-reply'].includes(error.code));
}

export class Controller {
  readonly #directory: string;
  #config: AgentConfig;

  constructor(directory: string, config: AgentConfig) {
    this.#directory = directory;
    this.#config = config;
  }

  get url(): string {
    return this.#config.apiUrl;
  }

  async once<Name extends RouteName>(
    name: Name,
    input: Input<Name>,
    signal?: AbortSignal,
  ): Promise<Output<Name>> {
    const { apiUrl, token } = this.#config;
    try {
      return await new WispClient({ url: apiUrl, token, retries: 0 }).call(name, input, signal);
    } catch (error) {
      if (isUnanswered(error)) await this.#rereadConfig();
      throw error;
    }
  }

  /**
   * Rewrites the agent's config file if it is lost or damaged. If it is sound, the controller's address is
   * taken from it.
   */
  async mendConfig(): Promise<void> {
    if (!(await this.#rereadConfig())) await writeAgentConfig(this.#directory, this.#config);
  }

  /**
   * A local controller that moves writes its new address to the agent's config file, since restarting the agent would
   * cut a hook short. Gives false if the file is unusable.
   */
  async #rereadConfig(): Promise<boolean> {
    const stored = await readAgentConfig(this.#directory).catch(() => undefined);
    if (stored?.token !== this.#config.token) return false;
    if (stored.apiUrl !== this.#config.apiUrl) report(`the controller has moved to ${stored.apiUrl}`);
    this.#config = { ...this.#config, apiUrl: stored.apiUrl };
    return true;
  }

  /** Repeats the same request until the controller answers it. */
  async call<Name extends RouteName>(
    name: Name,
    input: Input<Name>,
    signal?: AbortSignal,
  ): Promise<Output<Name>> {
    for (let failures = 0; ; failures++) {
      try {
        return await this.once(name, input, signal);
      } catch (error) {
        if (!isUnanswered(error)) throw error;
        if (failures === 0) report(error.message);
        await pause(backoffMs(failures, LONGEST_RETRY_MS), signal);
      }
    }
  }
}
