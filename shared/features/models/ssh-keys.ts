import { WispError } from '../../contract/errors.ts';
import { quote } from '../../contract/text/words.ts';
import { parseSshKey, parseSshKeys, type SshKey } from '../../contract/values/ssh-keys.ts';

/** Gives the new text of `authorized-keys`. Adding a key that is already there changes nothing. */
export function changeSshKeys(current: string, add: string[], remove: string[]): string {
  const isNamed = (key: SshKey, name: string): boolean =>
    [key.fingerprint, key.sha256, key.comment].includes(name) ||
    name.split(/\s+/)[1] === key.line.split(/\s+/)[1];
  const present = parseSshKeys(current);
  const missing = remove.find((name) => !present.some((key) => isNamed(key, name)));
  if (missing !== undefined) {
    const cause = `no key has the fingerprint or comment ${quote(missing)}`;
    throw new WispError('not-found', cause, 'Run "wisp ssh-keys" to list them.');
  }
  const kept = present.filter((key) => !remove.some((name) => isNamed(key, name)));
  const all = [...kept, ...add.flatMap((text) => (text.trim() ? parseSshKeys(text) : parseSshKey(text)))];
  const distinct = all.filter((key) => key === all.find(({ sha256 }) => sha256 === key.sha256));
  return distinct.map(({ line }) => line).join('\n');
}
