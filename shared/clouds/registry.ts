import type { CloudCapabilities } from '../contract/api/schemas/cloud.ts';
import { own } from '../contract/lists.ts';
import type { CloudDefinition, CloudPlace } from '../records/entities/cloud.ts';
import type { Capability } from './capabilities.ts';
import { ec2 } from './ec2/provider.ts';
import { kubernetes } from './kubernetes/provider.ts';
import { local } from './local/provider.ts';
import { lxd } from './lxd/provider.ts';
import { manual } from './manual/provider.ts';
import type { CloudProvider, ControllerSite } from './provider.ts';

export { isolationCheck } from './local/isolation.ts';

type AnyProvider = Omit<CloudProvider, 'connect'> & Pick<CloudProvider<never>, 'connect'>;

/** Every type of cloud, by the name that records and users know it by. Of two defaults, the earlier wins. */
export const PROVIDERS: Record<string, AnyProvider> = { lxd, local, manual, ec2, kubernetes };

type Typed = Pick<CloudPlace, 'cloudType'>;

export function providerOf({ cloudType }: Typed): AnyProvider {
  const provider = own(PROVIDERS, cloudType);
  if (!provider) throw new Error(`this controller cannot use a cloud of type ${cloudType}`);
  return provider;
}

export function can(place: Typed, capability: Capability): boolean {
  return providerOf(place).capabilities.includes(capability);
}

export function hasPods(place: Typed): boolean {
  return providerOf(place).pods !== undefined;
}

/** The clouds that a controller has from the start. The default comes first. */
export function builtInClouds(site: ControllerSite): CloudDefinition[] {
  return Object.entries(PROVIDERS)
    .flatMap(([type, provider]) => {
      const cloud = provider.builtIn(site);
      return cloud ? [{ ...cloud, type }] : [];
    })
    .sort((left, right) => Number(right.isDefault) - Number(left.isDefault))
    .map(({ isDefault: _, ...cloud }) => cloud);
}

/** What clients need to know of a type of cloud. */
export function describeCapabilities(place: Typed): CloudCapabilities {
  return {
    pods: hasPods(place),
    enrolledHosts: can(place, 'enrolled-hosts'),
    controllerHost: can(place, 'controller-host'),
    constraints: providerOf(place).constraints,
  };
}
