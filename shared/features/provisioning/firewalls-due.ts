import { can } from '../../clouds/registry.ts';
import type { Change } from '../../kernel/change.ts';
import type { Model } from '../../records/entities/model.ts';

/** Call this in any change that may alter which traffic should reach a model's machines. */
export function markFirewallsDue(change: Change, model: Pick<Model, 'uuid' | 'cloudType'>): void {
  if (can(model, 'firewall')) change.markDue({ kind: 'firewall', model: model.uuid });
}
