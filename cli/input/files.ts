// Files that a user names. `-` is standard input.
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { getSystemErrorMap } from 'node:util';
import { messageOf } from '../../shared/contract/errors.ts';
import { formatBytes, LIMITS } from '../../shared/contract/limits.ts';
import type { YamlFile } from '../../shared/contract/text/yaml.ts';
import { CommandError } from '../errors.ts';

/** `hint` is for a file that cannot be read. */
export async function readBytes(path: string, hint?: string): Promise<Buffer> {
  // Reading stops one byte past the limit, however long the file is.
  const stream = createReadStream(path, { end: LIMITS.requestBytes, ...(path === '-' && { fd: 0 }) });
  const bytes = await buffer(stream).catch((error) => {
    throw new CommandError(`cannot read ${JSON.stringify(path)}: ${systemFault(error)}`, hint);
  });
  if (bytes.length <= LIMITS.requestBytes) return bytes;
  throw new CommandError(`${path} is larger than ${formatBytes(LIMITS.requestBytes)}`);
}

export async function readText(path: string): Promise<string> {
  const bytes = await readBytes(path);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new CommandError(`${path} is not UTF-8 text`);
  }
}

export async function readYamlFile(
  path: string,
  { secret, hint }: { secret?: true; hint?: string } = {},
): Promise<YamlFile> {
  const { YamlFile } = await import('../../shared/contract/text/yaml.ts');
  return new YamlFile(await readBytes(path, hint), path, { secret });
}

/** Such as "permission denied", without the code, the call and the path that Node adds. */
export function systemFault(error: NodeJS.ErrnoException): string {
  return getSystemErrorMap().get(error.errno ?? 0)?.[1] ?? messageOf(error);
}
