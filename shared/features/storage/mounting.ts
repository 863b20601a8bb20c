import { can } from '../../clouds/registry.ts';
import type { Model } from '../../records/entities/model.ts';

/**
 * Whether the agent of a machine that the model's cloud makes from now on can mount. The answer is stored with the
 * machine, since an agent is never replaced by a later release's. Of an enrolled host, its client gives the answer.
 */
export function agentCanMount(model: Model): boolean {
  return can(model, 'disks');
}
