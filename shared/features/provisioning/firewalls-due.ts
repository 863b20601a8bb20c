import type { Change } from '../../kernel/change.ts';
import type { Model } from '../../records/entities/model.ts';

/** Call it in any change to what should reach a model's machines. Only on EC2 does Wisp keep a firewall. */
export function markFirewallsDue(
  change: Change,
  { uuid, cloudType }: Pick<Model, 'uuid' | 'cloudType'>,
): void {
  if (cloudType === 'ec2') change.markDue({ kind: 'firewall', model: uuid });
}
