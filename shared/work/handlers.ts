import { expireCharm } from '../application/charms.ts';
import { reconcileScale } from '../application/pod-units.ts';
import { fillUnitOrder } from '../application/units.ts';
import { discardUnusedFiles } from '../application/unused-files.ts';
import { disposeBatch } from '../cloud/disposal.ts';
import { reconcileFirewalls } from '../cloud/firewall.ts';
import { reconcileResource } from '../cloud/reconcile.ts';
import { reviveAgent } from '../cloud/revive.ts';
import type { WorkerContext } from '../controller/context.ts';
import { keepHouse } from '../controller/housekeeping.ts';
import { trimLog } from '../log/trim.ts';
import { announceChanges, discardBags } from '../relation/bags.ts';
import { pollController } from '../remote/poll.ts';
import { reconcileSchedule } from '../remote/schedule.ts';
import { tendHolder } from '../secret/holders.ts';
import { reviewSecret } from '../secret/review.ts';
import { deliverRest } from '../task/queue.ts';
import { continueRemovals } from '../teardown/advance.ts';
import { superviseDestroy } from '../teardown/supervisor.ts';
import { wakeGroup } from '../wake/deliver.ts';
import type { WorkKind } from './marks.ts';

export interface Subject {
  model: string;
  id: string;
}

/** Takes the next bounded step, and gives the time at which it is due again, if ever. Waiting is no error. */
export type WorkHandler = (context: WorkerContext, subject: Subject) => Promise<number | undefined>;

export const WORK_HANDLERS: Record<WorkKind, WorkHandler> = {
  agents: wakeGroup,
  announce: announceChanges,
  charm: expireCharm,
  destroy: superviseDestroy,
  disposal: disposeBatch,
  firewall: reconcileFirewalls,
  housekeeping: keepHouse,
  log: trimLog,
  operation: deliverRest,
  'relation-data': discardBags,
  'remote-poll': pollController,
  'remote-schedule': reconcileSchedule,
  removal: continueRemovals,
  resource: reconcileResource,
  revival: reviveAgent,
  secret: reviewSecret,
  'secret-holder': tendHolder,
  scale: reconcileScale,
  'unit-order': fillUnitOrder,
  'unused-files': discardUnusedFiles,
};
