import { randomBytes } from 'node:crypto';

export interface SecretUri {
  id: string;
  /** The UUID of the model that its owner is in. */
  source?: string | undefined;
}

const URI = /^(?:secret:(?:\/\/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\/)?)?([0-9a-z]{20})$/;

/** Takes `ID`, `secret:ID` and `secret://MODEL-UUID/ID`. */
export function parseSecretUri(text: string): SecretUri | undefined {
  const [, source, id] = URI.exec(text) ?? [];
  return id === undefined ? undefined : { id, source };
}

export function formatSecretUri({ id, source }: SecretUri): string {
  return source === undefined ? `secret:${id}` : `secret://${source}/${id}`;
}

/** Shaped as Juju's are: 12 bytes in 20 digits of base 32. */
export function newSecretId(): string {
  return BigInt(`0x${randomBytes(12).toString('hex')}0`)
    .toString(32)
    .padStart(20, '0');
}
