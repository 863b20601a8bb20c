import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { downloadFile } from '../../shared/contract/host/download.ts';
import { makePrivateDirectory } from '../../shared/contract/host/files.ts';
import { counted } from '../../shared/contract/text/words.ts';
import { writeYaml } from '../../shared/contract/text/write-yaml.ts';
import type { ModelConnection } from '../connection.ts';
import { CommandError } from '../errors.ts';
import { wispHome } from '../home/paths.ts';
import { print, printText, warn } from '../output/print.ts';
import { type Attachment, exportModel } from './export.ts';
import { readModelView } from './model-view.ts';

export interface SaveOptions {
  filename?: string | undefined;
  includeCharmDefaults?: boolean | undefined;
}

/** The files that the bundle names are saved first, so no bundle is ever without them. */
export async function exportBundle(
  connection: ModelConnection,
  { filename, includeCharmDefaults }: SaveOptions,
  signal: AbortSignal,
): Promise<void> {
  const model = await readModelView(connection, signal);
  if (!Object.values(model.applications).some(({ life }) => life === 'alive')) {
    throw new CommandError(`model "${connection.model}" has no applications`);
  }
  const directory = filename
    ? `./${basename(filename, extname(filename))}-files`
    : join(wispHome(), 'exports');
  const { documents, attachments, omissions } = exportModel(model, { directory, includeCharmDefaults });
  const folder = resolve(dirname(filename ?? '.'), directory);
  for (const attachment of attachments) await save(connection, attachment, folder, signal);
  for (const omission of omissions) warn(omission);
  const text = documents.map((document) => writeYaml(document)).join('--- # overlay.yaml\n');
  const files = `${counted(attachments.length, 'local file')} in ${folder}`;
  if (filename) {
    await mkdir(dirname(filename), { recursive: true });
    // Options may be passwords.
    await writeFile(filename, text, { mode: 0o600 });
    print(`Exported the bundle to ${filename}${attachments.length > 0 ? `, with ${files}` : ''}.`);
  } else {
    printText(text);
    if (attachments.length > 0)
      warn(`the bundle names ${files}; use --filename to get one that can be moved`);
  }
}

async function save(
  { client, model }: ModelConnection,
  attachment: Attachment,
  folder: string,
  signal: AbortSignal,
): Promise<void> {
  await makePrivateDirectory(folder);
  const path = join(folder, attachment.filename);
  if ('content' in attachment) return writeFile(path, attachment.content);
  const { application, resource } = attachment;
  const file = await client.call('applicationFile', { model, application, resource }, signal);
  const draft = `${path}.${process.pid}.tmp`;
  try {
    await downloadFile(file.url, draft, file, signal);
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}
