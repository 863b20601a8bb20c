import type { DashboardRoute } from '../../shared/contract/api/dashboard.ts';
import type { Input, Output } from '../../shared/contract/api/routes/index.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import { escapeControls } from '../../shared/contract/text/terminal.ts';

export class Failure extends Error {
  /** One of the API's codes, or `closed` when `wisp dashboard` itself no longer answers this page. */
  readonly code: string;
  readonly hint: string | undefined;

  constructor({ code, message, hint }: { code: string; message: string; hint?: string | undefined }) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

export function failureOf(error: unknown): Failure {
  return error instanceof Failure ? error : new Failure({ code: 'internal', message: messageOf(error) });
}

export function closed(message: string): Failure {
  return new Failure({
    code: 'closed',
    message,
    hint: 'Open the last link that "wisp dashboard" printed, or run it again.',
  });
}

/** For a `catch` around something that may have been removed. */
export function unlessMissing(error: unknown): undefined {
  if (failureOf(error).code !== 'not-found') throw error;
}

export async function request<Reply>(path: string, bearer: string, options: RequestInit): Promise<Reply> {
  const response = await fetch(path, { ...options, headers: { authorization: `Bearer ${bearer}` } }).catch(
    () => {
      throw closed('the command that served this page has ended');
    },
  );
  // Bidirectional control characters would let a charm's message pass for something else.
  const body = JSON.parse(await response.text(), (_, value) =>
    typeof value === 'string' ? escapeControls(value) : value,
  );
  if (response.ok) return body;
  throw response.status === 401 ? closed(body.error.message) : new Failure(body.error);
}

export interface Client {
  call<Name extends DashboardRoute>(name: Name, input: Input<Name>): Promise<Output<Name>>;
}

export function clientFor(key: string, signal: AbortSignal): Client {
  return {
    call(name, input) {
      const fields = Object.entries(input).flatMap(([field, value]) =>
        value === undefined ? [] : [[field, String(value)]],
      );
      return request(`/api/${name}?${new URLSearchParams(fields)}`, key, { signal });
    },
  };
}
