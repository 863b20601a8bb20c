import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../shared/contract/errors.ts';
import { downloadFile, fingerprintOf } from '../../shared/contract/host/download.ts';
import { ifMissing, makeDirectories, removeTree } from '../../shared/contract/host/files.ts';
import { quote } from '../../shared/contract/text/words.ts';
import type { HookContext } from '../context/context.ts';
import { type Tool, UsageError } from './tool.ts';

export const resourceGet: Tool = {
  usage: 'NAME',
  mostArguments: 1,
  // Juju ends the path with no newline, and charmhelpers strips none.
  print: String,
  async run(context, { args: [name] }): Promise<string> {
    if (!name) throw new UsageError('missing required resource name');
    try {
      return await context.turns.take(context.over, () => fetchCharmResource(context, name));
    } catch (error) {
      throw new Error(`could not download resource: ${messageOf(error)}`);
    }
  },
};

/** The copy on disk is hashed each time, because a hook may have changed it. */
async function fetchCharmResource(context: HookContext, name: string): Promise<string> {
  const { file } = await context.ask('resourceUrl', { name });
  if (!file) throw new Error(`resource ${quote(`${context.application}/${name}`)} not found`);
  const root = join(context.home, 'resources');
  const path = join(root, name, file.filename);
  if ((await fingerprintOf(path).catch(ifMissing))?.sha256 === file.sha256) return path;

  // No charm resource's name starts with a dot.
  const partial = join(root, `.${name}`);
  try {
    makeDirectories(join(root, name), 0o755);
    await downloadFile(file.url, partial, file, context.over);
    await rename(partial, path);
  } finally {
    await removeTree(partial);
  }
  return path;
}
