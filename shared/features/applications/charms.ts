import { WispError } from '../../contract/errors.ts';
import { HOUR } from '../../contract/text/duration.ts';
import { type Change, transact } from '../../kernel/change.ts';
import type { Archive, Blobs } from '../../kernel/context.ts';
import type { WorkKey } from '../../kernel/marks.ts';
import { charmBlob, charms } from '../../records/entities/upload.ts';
import type { WorkerContext } from '../context.ts';

/** What a request needs to make an upload an application's own. */
export interface Uploader {
  blobs: Blobs;
  user: string;
}

/** Records the upload before its URL is given out, so that no blob is ever without a record or a mark. */
export function expectUpload(change: Change, model: string, { sha256, size }: Archive): string {
  const id = change.context.newId();
  const expiresAt = change.now + HOUR;
  change.put(charms.key(model, id), { sha256, size, expiresAt });
  // The mark outlasts the URL: a purge may erase the record before the archive arrives.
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
  const key = charms.key(model, id);
  const upload = await change.get(key);
  if (upload?.expiresAt === undefined) {
    throw new WispError(
      'not-found',
      `upload ${id} is unknown, expired or already deployed`,
      'Upload it again.',
    );
  }
  if (!(await blobs.holds(charmBlob(model, id), upload))) {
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

export function discardCharm(change: Change, model: string, id: string): void {
  change.delete(charms.key(model, id));
  change.markDue({ kind: 'charm', model, id });
}

/** Deletes the blob of a charm that was discarded or never deployed. */
export async function expireCharm(
  context: WorkerContext,
  { model, id }: WorkKey,
): Promise<number | undefined> {
  const kept = await transact(context, async (change) => {
    const charm = await change.get(charms.key(model, id));
    if (charm && (charm.expiresAt ?? Infinity) > change.now) return charm;
    change.delete(charms.key(model, id));
    return undefined;
  });
  if (!kept) await context.blobs.delete(charmBlob(model, id));
  return kept?.expiresAt;
}
