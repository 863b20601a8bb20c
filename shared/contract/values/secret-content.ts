import * as z from 'zod';
import { type SecretContent, secretContent, secretKey } from '../api/schemas/secret.ts';
import { messageOf, WispError } from '../errors.ts';
import { decodeBytes, encodeBytes, isText } from '../text/bytes.ts';
import { cut } from '../text/cut.ts';
import { quote } from '../text/words.ts';
import { YamlFile } from '../text/yaml.ts';

// A secret's content as a user or a charm gives it. Errors end up in logs, so none here quotes a value.

type ReadFile = (path: string) => Promise<Buffer>;
type Entry = [key: string, base64: string];

/** Reads `key=value`, `key#base64=value` and `key#file=path`, over the keys of a YAML or JSON file. */
export async function readContent(
  pairs: string[],
  file: string | undefined,
  readFile: ReadFile,
): Promise<SecretContent | undefined> {
  const entries = file === undefined ? [] : entriesOfFile(await readFile(file), file);
  for (const [index, pair] of pairs.entries()) {
    // Trailing `=` is ignored in finding the separator, or a bare base64 value would be taken for a key.
    const split = pair.replace(/={1,2}$/, '').indexOf('=');
    if (split < 1) throw invalid(`key value ${index + 1} not valid: expected key=value, with a value`);
    const [name, value] = [pair.slice(0, split), pair.slice(split + 1)];
    entries.push(
      name.endsWith('#file')
        ? [checkKey(name.slice(0, -'#file'.length)), (await readFile(value)).toString('base64')]
        : entryOf(name, value),
    );
  }
  if (entries.length === 0) return undefined;
  const { data, error } = secretContent.safeParse(Object.fromEntries(entries));
  if (error) throw invalid(error.issues[0]?.message ?? 'the content is not valid');
  return data;
}

function entriesOfFile(bytes: Buffer, path: string): Entry[] {
  const file = new YamlFile(bytes, path, { secret: true, bytes: true });
  const content = file.readAsText(z.unknown());
  if (typeof content !== 'object' || Array.isArray(content))
    throw file.fault([], 'expected a mapping of keys to values');
  return Object.entries(content ?? {}).map(([key, value]) => {
    try {
      const entry = entryOf(key, typeof value === 'string' ? value : '');
      if (typeof value === 'string') return entry;
      throw invalid(
        `key "${entry[0]}" takes one value, not null, a list or a mapping; quote it if it is text`,
      );
    } catch (error) {
      throw file.fault([key], messageOf(error));
    }
  });
}

function entryOf(name: string, value: string): Entry {
  if (!name.endsWith('#base64')) return [checkKey(name), encodeBytes(value).toString('base64')];
  const key = checkKey(name.slice(0, -'#base64'.length));
  // The `base64` command wraps its lines.
  const encoded = value.replace(/\s/g, '');
  if (!z.base64().safeParse(encoded).success) throw invalid(`the value of key "${key}" is not valid base64`);
  return [key, Buffer.from(encoded, 'base64').toString('base64')];
}

function checkKey(key: string): string {
  if (secretKey.safeParse(key).success) return key;
  throw invalid(
    `key ${quote(cut(key, 60))} not valid (use three or more lowercase letters and digits, with a letter first and single hyphens between)`,
  );
}

function invalid(cause: string): WispError {
  return new WispError('invalid-request', cause);
}

/** The values in the order of their keys, with any bytes that are not UTF-8 carried as text/bytes.ts describes. */
export function decodeContent(content: SecretContent): Record<string, string> {
  const keys = Object.keys(content).sort();
  return Object.fromEntries(keys.map((key) => [key, decodeBytes(Buffer.from(content[key] ?? '', 'base64'))]));
}

/** The content for JSON output. A value that is not text goes under `KEY#base64`, as a user would give it. */
export function contentAsText(content: SecretContent): Record<string, string> {
  const entries = Object.entries(decodeContent(content));
  return Object.fromEntries(
    entries.map(([key, value]) => (isText(value) ? [key, value] : [`${key}#base64`, content[key] ?? ''])),
  );
}
