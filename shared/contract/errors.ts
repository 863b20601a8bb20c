/** Every stable error code, with the HTTP status that carries it. */
export const ERROR_STATUS = {
  'invalid-request': 400,
  unauthorized: 401,
  forbidden: 403,
  'not-found': 404,
  'already-exists': 409,
  /** The entity is being removed and takes no such change. */
  dying: 409,
  /** The request is well formed, but the present state does not allow it. */
  refused: 409,
  'storage-choice-needed': 409,
  'command-disabled': 409,
  'too-large': 413,
  internal: 500,
  /** Nothing changed, and the same request may succeed shortly. */
  busy: 503,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

/** A fault that the user can act on. Its message is the cause; the route or command adds "cannot <action>: ". */
export class WispError extends Error {
  override readonly name: string = 'WispError';
  readonly code: ErrorCode;
  /** What to do next. */
  readonly hint: string | undefined;

  constructor(code: ErrorCode, cause: string, hint?: string) {
    super(cause);
    this.code = code;
    this.hint = hint;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  // No `instanceof`: an error from another realm, such as the timeout of node:vm, is no instance of this one's Error.
  return codes.includes(Object(error).code);
}

/** The message without its "cannot <action>: ", for a caller that names the action itself. */
export function causeOf(error: unknown): string {
  return messageOf(error).replace(/^cannot [^:]*: /, '');
}
