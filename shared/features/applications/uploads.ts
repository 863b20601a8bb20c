import { WispError } from '../../contract/errors.ts';
import { HOUR } from '../../contract/text/duration.ts';
import { type Change, transact } from '../../kernel/change.ts';
import type { Archive, Blobs } from '../../kernel/context.ts';
import type { WorkKey } from '../../kernel/marks.ts';
import { uploadBlob, uploads } from '../../records/entities/upload.ts';
import type { WorkerContext } from '../context.ts';

/** What a request needs to claim an upload for an application. */
export interface Uploader {
  blobs: Blobs;
  user: string;
}

/** Records the upload before its URL is given out, so that no blob is ever without a record or a mark. */
export function expectUpload(change: Change, model: string, { sha256, size }: Archive): string {
  const id = change.context.newId();
  const expiresAt = change.now + HOUR;
  change.put(uploads.key(model, id), { sha256, size, expiresAt });
  // The mark lasts as long as the URL, because a model's purge may erase the record before the archive arrives.
  change.markDueAt({ kind: 'charm', model, id }, expiresAt);
  return id;
}

export async function claimUpload(
  change: Change,
  blobs: Blobs,
  model: string,
  application: string,
  id: string,
): Promise<Archive & { id: string }> {
  const key = uploads.key(model, id);
  const upload = await change.get(key);
  if (upload?.expiresAt === undefined) {
    throw new WispError(
      'not-found',
      `upload ${id} is unknown, expired or already deployed`,
      'Upload it again.',
    );
  }
  if (!(await blobs.holds(uploadBlob(model, id), upload))) {
    throw new WispError(
      'refused',
      `the archive of upload ${id} has not arrived`,
      'Send it to its URL first.',
    );
  }
  const { sha256, size } = upload;
  change.put(key, { sha256, size, application });
  change.markDue({ kind: 'charm', model, id });
  return { id, sha256, size };
}

export function discardUpload(change: Change, model: string, id: string): void {
  change.delete(uploads.key(model, id));
  change.markDue({ kind: 'charm', model, id });
}

/** Deletes the blob of an upload that was discarded, or that expired unclaimed. */
export async function expireUpload(
  context: WorkerContext,
  { model, id }: WorkKey,
): Promise<number | undefined> {
  const kept = await transact(context, async (change) => {
    const upload = await change.get(uploads.key(model, id));
    if (upload && (upload.expiresAt ?? Infinity) > change.now) return upload;
    change.delete(uploads.key(model, id));
    return undefined;
  });
  if (!kept) await context.blobs.delete(uploadBlob(model, id));
  return kept?.expiresAt;
}
