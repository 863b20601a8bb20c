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
import { charmResourceFiles, charms } from '../../records/entities/upload.ts';
import type { WorkerContext } from '../context.ts';
import { discardCharm } from './charms.ts';

/** Each is four items of a transaction. */
const FILES_AT_ONCE = 20;

/** Discards an application's charms and resources that nothing needs: all of them, once it has gone. */
export async function discardUnusedFiles(
  context: WorkerContext,
  { model, id: name }: WorkKey,
): Promise<number | undefined> {
  // Read first, so a file that the application's records do not name afterwards will never be named again.
  const uploads = charms.pick(await readItems(context.store, charms.range(model)));
  return transact(context, async (change) => {
    const [application, resources = []] = await Promise.all([
      change.get(applications.key(model, name)),
      change.get(charmResourceFiles.key(model, name)),
    ]);
    if (application) await forgetRetiredCharms(change, model, application);
    const retired = application?.retiredCharms ?? [];
    const needed = new Set([application?.charm, ...retired, ...resources].map((file) => file?.id));
    const unused = [...uploads].filter(([id, upload]) => upload.application === name && !needed.has(id));
    for (const [id] of unused.slice(0, FILES_AT_ONCE)) {
      discardCharm(change, model, id);
      change.delete(retiredDescriptions.key(model, id));
      change.delete(retiredConfigs.key(model, id));
    }
    if (unused.length > FILES_AT_ONCE) return change.now;
    // Units do not announce their upgrades, so this looks again, and less often the longer one takes.
    const latest = retired.at(-1);
    return latest && change.now + Math.min(HOUR, Math.max(2 * SECOND, (change.now - latest.retiredAt) / 4));
  });
}

/** No unit is ever given a retired charm, so one that none has stays unused. */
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
