import { createHash } from 'node:crypto';
import { WispError } from '../errors.ts';
import { formatBytes, LIMITS } from '../limits.ts';

/** The model setting that holds the SSH keys, one on each line. */
export const AUTHORIZED_KEYS = 'authorized-keys';

export interface SshKey {
  line: string;
  /** MD5, as Juju shows it. */
  fingerprint: string;
  sha256: string;
  comment: string;
}

export function parseSshKeys(text: string): SshKey[] {
  if (Buffer.byteLength(text) > LIMITS.sshKeyBytes)
    throw new WispError('too-large', `a model's SSH keys take at most ${formatBytes(LIMITS.sshKeyBytes)}`);
  return sshKeyLines(text).map(parseSshKey);
}

export function sshKeyLines(text: string): string[] {
  const lines = text.split(/[\r\n]/).map((line) => line.trim());
  return lines.filter((line) => line !== '' && !line.startsWith('#'));
}

/** The error leaves the text out, since it may be a private key that was given by mistake. */
export function parseSshKey(line: string): SshKey {
  const [, type, encoded = '', comment = ''] = /^(\S+)\s+([A-Za-z0-9+/]+=*)(?:\s+(.*))?$/.exec(line) ?? [];
  const blob = Buffer.from(encoded, 'base64');
  const [named, ...numbers] = fieldsOf(blob);
  if (type === undefined || named?.toString() !== type || numbers.length === 0) {
    const hint = 'Give the text of a .pub file, such as "ssh-ed25519 AAAA... user@host".';
    throw new WispError('invalid-request', 'that is not an OpenSSH public key, or only part of one', hint);
  }
  const fingerprint = createHash('md5').update(blob).digest('hex').replace(/..\B/g, '$&:');
  const sha256 = `SHA256:${createHash('sha256').update(blob).digest('base64').replace(/=+$/, '')}`;
  return { line, fingerprint, sha256, comment };
}

/** Splits a key into its fields, each of which starts with its length. A truncated key gives none. */
function fieldsOf(blob: Buffer): Buffer[] {
  const fields: Buffer[] = [];
  let start = 0;
  while (start + 4 <= blob.length) {
    const end = start + 4 + blob.readUInt32BE(start);
    fields.push(blob.subarray(start + 4, end));
    start = end;
  }
  return start === blob.length ? fields : [];
}
