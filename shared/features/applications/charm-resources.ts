import type { CharmDescription } from '../../contract/api/schemas/charm.ts';
import type { CharmResourceReport, CharmResourceUpload } from '../../contract/api/schemas/charm-resource.ts';
import { findDeclaredCharmResource } from '../../contract/charm/charm-resources.ts';
import { WispError } from '../../contract/errors.ts';
import { isoTime } from '../../contract/text/words.ts';
import type { Change } from '../../kernel/change.ts';
import { readDescription } from '../../records/entities/application.ts';
import type { Model } from '../../records/entities/model.ts';
import { type CharmResourceFile, charmResourceFiles } from '../../records/entities/upload.ts';
import { claimUpload, type Uploader } from './uploads.ts';

/** Claims these uploads as charm resources. Earlier files are dropped if replaced, or no longer declared. */
export async function setCharmResources(
  change: Change,
  { blobs, user }: Uploader,
  model: Model,
  application: string,
  charm: CharmDescription,
  uploads: CharmResourceUpload[],
): Promise<void> {
  const key = charmResourceFiles.key(model.uuid, application);
  const previous = (await change.get(key)) ?? [];
  const added: CharmResourceFile[] = [];
  for (const { name, upload, revision } of uploads) {
    findDeclaredCharmResource(charm, name);
    if (added.some((file) => file.name === name)) {
      throw new WispError('invalid-request', `resource "${name}" is given twice`);
    }
    const file = await claimUpload(change, blobs, model.uuid, application, upload);
    added.push({ name, ...file, revision, user, attachedAt: change.now });
  }
  const files = (charm.resources ?? []).flatMap(
    ({ name }) => [...added, ...previous].find((file) => file.name === name) ?? [],
  );
  if (files.length > 0) change.put(key, files);
  else if (previous.length > 0) change.delete(key);
}

export async function findCharmResource(
  change: Change,
  model: Model,
  application: string,
  name: string,
): Promise<(CharmResourceFile & { filename: string }) | undefined> {
  const [charm, files] = await Promise.all([
    readDescription(change, model, application),
    change.get(charmResourceFiles.key(model.uuid, application)),
  ]);
  const filename = charm.resources?.find((declared) => declared.name === name)?.filename;
  const file = files?.find((attached) => attached.name === name);
  return file && filename !== undefined ? { ...file, filename } : undefined;
}

export function describeCharmResource(file: CharmResourceFile): CharmResourceReport {
  const origin = file.revision === undefined ? 'upload' : 'charmhub';
  return { ...file, origin, attachedAt: isoTime(file.attachedAt) };
}
