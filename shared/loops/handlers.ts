import { reconcileScale } from '../features/applications/pod-units.ts';
import { fillUnitOrder } from '../features/applications/units.ts';
import { discardUnusedFiles } from '../features/applications/unused-files.ts';
import { expireUpload } from '../features/applications/uploads.ts';
import type { WorkerContext } from '../features/context.ts';
import { pollController } from '../features/cross-model/poll.ts';
import { reconcileSchedule } from '../features/cross-model/schedule.ts';
import { reconcileFirewalls } from '../features/exposure/firewall.ts';
import { trimLog } from '../features/logs/trim.ts';
import { refreshPublicAddress } from '../features/machines/addresses.ts';
import { reconcileLocks } from '../features/models/stack-locks.ts';
import { disposeBatch } from '../features/provisioning/disposal.ts';
import { reconcileResource } from '../features/provisioning/reconcile.ts';
import { reviveAgent } from '../features/provisioning/revive.ts';
import { announceChanges, discardBags } from '../features/relations/bags.ts';
import { tendHolder } from '../features/secrets/holders.ts';
import { reviewSecret } from '../features/secrets/review.ts';
import { deliverRest } from '../features/tasks/queue.ts';
import { continueRemovals } from '../features/teardown/advance.ts';
import { superviseDestroy } from '../features/teardown/supervisor.ts';
import { wakeGroup } from '../features/wake-ups/deliver.ts';
import { checkLease } from '../features/wake-ups/lapses.ts';
import type { WorkKey, WorkKind } from '../kernel/marks.ts';
import { keepHouse } from './housekeeping.ts';

/** Takes the next bounded step, and gives the time at which it is due again, if ever. Waiting is no error. */
export type WorkHandler = (context: WorkerContext, key: WorkKey) => Promise<number | undefined>;

/** The kinds' names are stored in marks, so they stay as they are when a handler's name changes. */
export const WORK_HANDLERS: Record<WorkKind, WorkHandler> = {
  agents: wakeGroup,
  announce: announceChanges,
  charm: expireUpload,
  destroy: superviseDestroy,
  disposal: disposeBatch,
  firewall: reconcileFirewalls,
  housekeeping: keepHouse,
  leadership: checkLease,
  log: trimLog,
  operation: deliverRest,
  'public-address': refreshPublicAddress,
  'relation-data': discardBags,
  'remote-poll': pollController,
  'remote-schedule': reconcileSchedule,
  removal: continueRemovals,
  resource: reconcileResource,
  revival: reviveAgent,
  secret: reviewSecret,
  'secret-holder': tendHolder,
  scale: reconcileScale,
  'stack-locks': reconcileLocks,
  'unit-order': fillUnitOrder,
  'unused-files': discardUnusedFiles,
};
