import { quote } from '../../shared/contract/text/words.ts';
import { hostSubnet } from '../../shared/contract/values/subnet.ts';
import { type Binding, findBinding } from './binding.ts';
import { chooseRelation } from './relation.ts';
import { type Tool, UsageError } from './tool.ts';

const FLAG = { type: 'boolean' } as const;

/** There are no spaces, so every binding and relation has the machine's one address. */
export const networkGet: Tool = {
  usage: 'BINDING [-r ID] [--bind-address] [--ingress-address] [--egress-subnets] | [--primary-address]',
  options: {
    relation: { type: 'string', short: 'r' },
    'bind-address': FLAG,
    'egress-subnets': FLAG,
    'ingress-address': FLAG,
    'primary-address': FLAG,
  },
  mostArguments: 1,
  async run(context, call): Promise<unknown> {
    const { args, values, flags } = call;
    const [name] = args;
    const relation = values.has('relation')
      ? chooseRelation(context, call)
      : context.hook.relations.find(
          ({ id, endpoint }) => id === context.hook.relationId && endpoint === name,
        );
    if (!name) throw new UsageError('no binding name specified');
    if (!context.hook.endpoints.includes(name))
      throw new Error(`no network config found for binding ${quote(name)}`);
    if (flags.has('primary-address') && flags.size > 1)
      throw new Error('--primary-address must be the only flag specified');
    const binding = await findBinding(context.hook.address);
    const subnets = relation?.egress ?? [hostSubnet(binding.ingress)];
    const asked = Object.entries({
      'bind-address': binding.address,
      'egress-subnets': subnets,
      'ingress-address': binding.ingress,
      'primary-address': binding.address,
    }).filter(([key]) => flags.has(key));
    if (asked.length > 0) return asked.length === 1 ? asked[0]?.[1] : Object.fromEntries(asked);
    return {
      'bind-addresses': [describe(binding, values.get('format') !== 'json')],
      'egress-subnets': subnets,
      'ingress-addresses': [binding.ingress],
    };
  },
};

/** Juju's YAML also has the keys' older names, which charmhelpers reads. */
function describe({ mac, device, hostname, address, cidr }: Binding, withOldKeys: boolean): object {
  return {
    'mac-address': mac,
    'interface-name': device,
    addresses: [{ hostname, value: address, cidr, ...(withOldKeys && { address }) }],
    ...(withOldKeys && { macaddress: mac, interfacename: device }),
  };
}
