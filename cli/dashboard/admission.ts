import { hashToken, newToken } from '../../shared/contract/api/token.ts';

/**
 * Who may use the dashboard. A link can end up in a browser's history or arguments, so its code works once, and
 * is traded for a key that only the page holds.
 */
export class Admission {
  #code = newToken();
  readonly #keyHashes = new Set<string>();

  get code(): string {
    return this.#code;
  }

  /** Gives a key for the current code, and replaces the code. */
  redeem(code: string): string | undefined {
    // Hashes are compared, so that timing reveals nothing of the code.
    if (hashToken(code) !== hashToken(this.#code)) return undefined;
    this.#code = newToken();
    const key = newToken();
    this.#keyHashes.add(hashToken(key));
    return key;
  }

  admits(key: string): boolean {
    return this.#keyHashes.has(hashToken(key));
  }
}
