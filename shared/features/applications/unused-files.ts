import { HOUR, SECOND } from '../../contract/text/duration.ts';
import { type Change, transact } from '../../kernel/change.ts';
import type { WorkKey } from '../../kernel/marks.ts';
import { readItems } from '../../kernel/store/reading.ts';
import {
  type Application,
  applications,
  retiredConfigs,
  retiredDescriptions,
} from '../../records/entities/application.ts';
import { units } from '../../records/entities/unit.ts';
import { charmResourceFiles, uploads } from '../../records/entities/upload.ts';
import type { WorkerContext } from '../context.ts';
import { discardUpload } from './uploads.ts';

/** Discarding a file takes four items of a transaction. */
const FILES_AT_ONCE = 20;

/** Discards the charms and charm charmResources that an application no longer needs: all of them, once it is removed. */
export async function discardUnusedFiles(
  context: WorkerContext,
  { model, id: name }: WorkKey,
): Promise<number | undefined> {
  // Uploads are read first. One that the application's records then do not name will never be named again.
  const stored = uploads.pick(await readItems(context.store, uploads.range(model)));
  return transact(context, async (change) => {
    const [application, charmResources = []] = await Promise.all([
      change.get(applications.key(model, name)),
      change.get(charmResourceFiles.key(model, name)),
    ]);
    if (application) await forgetRetiredCharms(change, model, application);
    const retired = application?.retiredCharms ?? [];
    const needed = new Set([application?.charm, ...retired, ...charmResources].map((file) => file?.id));
    const unused = [...stored].filter(([id, upload]) => upload.application === name && !needed.has(id));
    for (const [id] of unused.slice(0, FILES_AT_ONCE)) {
      discardUpload(change, model, id);
      change.delete(retiredDescriptions.key(model, id));
      change.delete(retiredConfigs.key(model, id));
    }
    if (unused.length > FILES_AT_ONCE) return change.now;
    // A unit's upgrade marks no work, so check again later, backing off as the refresh gets older.
    const latest = retired.at(-1);
    return latest && change.now + Math.min(HOUR, Math.max(2 * SECOND, (change.now - latest.retiredAt) / 4));
  });
}

/** Drops the retired charms that no unit runs. That cannot race, because no unit is ever given a retired charm. */
export async function forgetRetiredCharms(
  change: Change,
  model: string,
  application: Application,
): Promise<void> {
  if (!application.retiredCharms) return;
  const members = await change.list(units.range(model, `${application.name}/`));
  const running = new Set(members.map((unit) => unit.charm.id));
  const kept = application.retiredCharms.filter(({ id }) => running.has(id));
  if (kept.length === application.retiredCharms.length) return;
  application.retiredCharms = kept.length > 0 ? kept : undefined;
  change.put(applications.key(model, application.name), application);
}
