import { transact } from '../../kernel/change.ts';
import type { WorkKey } from '../../kernel/marks.ts';
import { readOne } from '../../kernel/store/reading.ts';
import { resources } from '../../records/entities/resource.ts';
import type { WorkerContext } from '../context.ts';
import { awaitsUnit, isDiskVolume, reconcileAttachment } from './attachment.ts';
import { createResource } from './creation.ts';
import { markDisposalDue } from './disposal.ts';
import { reconcileProfiles, takesProfiles } from './profiles.ts';

/** The handler of `resource` work: it takes one resource's next step. A cloud's failure is recorded and tried again. */
export async function reconcileResource(
  context: WorkerContext,
  { model, id }: WorkKey,
): Promise<number | undefined> {
  const resource = await readOne(context.store, resources.key(model, id));
  switch (resource?.state) {
    case 'creating':
      if ((resource.retryAt ?? 0) > context.now()) return resource.retryAt;
      return (await awaitsUnit(context, resource)) ? undefined : createResource(context, resource);
    case 'ready':
      if (takesProfiles(resource)) return reconcileProfiles(context, resource);
      return isDiskVolume(resource) ? reconcileAttachment(context, resource) : undefined;
    case 'deleting':
    case 'releasing':
      // Disposal starts from this work, so that it cannot run at the same time as a request that creates or attaches.
      return void (await transact(context, async (change) => markDisposalDue(change, model, [id])));
    default:
      return undefined;
  }
}
