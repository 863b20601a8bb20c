import type { CharmOption } from '../../contract/api/schemas/charm.ts';
import { WispError } from '../../contract/errors.ts';
import { quote } from '../../contract/text/words.ts';

/** One of a model's settings. */
export interface ModelOption extends CharmOption {
  description: string;
  /** Throws a `WispError` for text that the option cannot take. */
  check?: (text: string) => unknown;
  /** It is a URL, whose user and password are hidden from those who may only read the model. */
  mayHoldCredentials?: boolean;
}

export type ModelOptions = Record<string, ModelOption>;

/** A check that refuses text as not being `what`, such as "the id of a VPC". */
export function matching(pattern: RegExp, what: string): (text: string) => void {
  return (text) => {
    if (!pattern.test(text)) throw new WispError('invalid-request', `${quote(text)} is not ${what}`);
  };
}

export function checkNoControls(text: string): void {
  if (/\p{Cc}/u.test(text)) throw new WispError('invalid-request', 'it must not hold control characters');
}
