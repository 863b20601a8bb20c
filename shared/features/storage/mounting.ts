import { can } from '../../clouds/registry.ts';
import type { Context } from '../../kernel/context.ts';
import type { CloudPlace } from '../../records/entities/cloud.ts';
import type { Machine } from '../../records/entities/machine.ts';
import type { Model } from '../../records/entities/model.ts';

/**
 * Whether the agent of a machine that the model's cloud makes from now on can mount. The answer is stored with the
 * machine, since an agent is never replaced by a later release's. Of an enrolled host, its client gives the answer.
 */
export function agentCanMount({ checkIsolation }: Context, model: Model): boolean {
  return can(model, 'controller-host') ? checkIsolation !== undefined : can(model, 'disks');
}

/** Whether the machine gets this cloud's volumes by attachment. One that shares the controller's files sees them anyway. */
export function needsAttachments(place: CloudPlace, machine: Machine | undefined): boolean {
  return can(place, 'controller-host') ? machine?.mounts === true : can(place, 'disks');
}
