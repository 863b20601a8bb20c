import type { ConfigValues } from '../../contract/api/schemas/charm.ts';
import { ANYWHERE, cidr } from '../../contract/api/schemas/exposure.ts';
import { WispError } from '../../contract/errors.ts';
import type { Change } from '../../kernel/change.ts';
import type { Model } from '../../records/entities/model.ts';
import { resources } from '../../records/entities/resource.ts';
import { markFirewallsDue } from '../provisioning/firewalls-due.ts';
import { type ModelOptions, matching } from './option.ts';

export const NETWORK_OPTIONS: ModelOptions = {
  'vpc-id': {
    type: 'string',
    default: '',
    description: "On EC2, the VPC of the model's machines. Empty means the region's default VPC.",
    check: matching(/^(vpc-[0-9a-f]{8,17})?$/, 'the id of a VPC, such as vpc-0a1b2c3d'),
  },
  'ssh-allow': {
    type: 'string',
    default: ANYWHERE.join(),
    description:
      'On EC2, the CIDRs that may reach port 22 while the model has authorized-keys, with commas between.',
    check: cidrsIn,
  },
};

/** Port 22 stays closed while nobody has a key. */
export function sshCidrs({ config }: Model): string[] {
  return String(config['authorized-keys'] ?? '').trim()
    ? cidrsIn(String(config['ssh-allow'] ?? ANYWHERE))
    : [];
}

/** Marks the firewalls due, and refuses to move the model to another VPC. Call it before `model.config` is replaced. */
export async function followNetworkOptions(
  change: Change,
  model: Model,
  config: ConfigValues,
): Promise<void> {
  markFirewallsDue(change, model);
  if (model.resource === undefined || (config['vpc-id'] ?? '') === (model.config['vpc-id'] ?? '')) return;
  const key = resources.key(model.uuid, model.resource);
  const vpc = (await change.get(key))?.details?.vpc;
  change.guard(key);
  if (vpc === undefined || vpc === config['vpc-id']) return;
  throw new WispError('refused', `the model is already in ${vpc}`, 'Add another with --config vpc-id=ID.');
}

function cidrsIn(text: string): string[] {
  const parsed = cidr.array().safeParse(text.split(/[\s,]+/).filter(Boolean));
  if (!parsed.success) throw new WispError('invalid-request', parsed.error.issues[0]?.message ?? '');
  return parsed.data;
}
