// A machine is an instance: a container, or a virtual machine.

import { ifAbsent, type Lxd, LxdRefusal, path } from '../../contract/lxd/api.ts';
import {
  type Instance,
  instance,
  instanceState,
  profile,
  reachableAddress,
} from '../../contract/lxd/schemas.ts';
import { formatDuration, MINUTE } from '../../contract/text/duration.ts';
import type { ResourceDetails, ResourceRef } from '../../records/entities/resource.ts';
import { type MachineSpec, ProvisioningError } from '../cloud.ts';
import { editInstance } from './edit-instance.ts';
import { architectureName } from './images.ts';
import { launch } from './launch.ts';
import { isVolumeName, locationOf, lxcCommand, payloadOf } from './names.ts';
import {
  createCharmProfiles,
  deleteUnusedProfiles,
  observeProfiles,
  releaseProfiles,
  setCharmProfiles,
} from './profiles.ts';
import { converge, type Scope } from './scope.ts';
import { heldByCopy, isCopy, TAGS, withoutTags } from './tags.ts';

/** An IPv6 address usually comes first. After this long it is taken, and having none is reported. */
const IPV4_WAIT = MINUTE;
const PROTECTION = 'security.protection.delete';

export function createInstance(scope: Scope, spec: MachineSpec, name: string): Promise<ResourceDetails> {
  const { lxd, tags } = scope;
  const charmProfiles = spec.profiles ?? [];
  return converge(lxd, async () => {
    const found = await lxd.find(path`/instances/${name}`, instance);
    if (!found) {
      const ofCharms = await createCharmProfiles(scope, spec, name, charmProfiles);
      const profiles = ['default', spec.within?.instanceId ?? [], ofCharms].flat();
      return void (await launch(scope, spec, name, profiles));
    }
    tags.requireOwn('instance', found, spec);
    if (found.status !== 'Stopped') return detailsOnceAddressed(lxd, found);
    // LXD lists an instance while it is still unpacking its image.
    const [running] = await lxd.operationsOn(name);
    if (running) return void (await lxd.finish(running));
    await setCharmProfiles(scope, spec, found, charmProfiles);
    return void (await start(lxd, name));
  });
}

/** An instance whose image is still being downloaded is not listed, but is on its way. */
export async function observeInstance(
  scope: Scope,
  machine: ResourceRef,
): Promise<ResourceDetails | undefined> {
  const { lxd } = scope;
  const { name } = payloadOf(machine);
  // Asked first: once the operation is over, the instance is listed or will never be.
  const [running] = name === undefined ? [] : await lxd.operationsOn(name);
  const tagged = await instancesOf(scope, machine);
  const found = tagged.find((each) => !isCopy(each)) ?? tagged[0];
  if (found) return { ...(await detailsOf(lxd, found)), heldBy: obstacleOf(lxd, found) };
  if (name === undefined || !running) return observeProfiles(scope, machine);
  return {
    location: locationOf(name, lxd.project),
    heldBy: `LXD is still ${running.description.toLowerCase()} ${name}`,
  };
}

export async function deleteInstance(scope: Scope, machine: ResourceRef): Promise<void> {
  const { lxd } = scope;
  for (const found of await instancesOf(scope, machine)) {
    if (!obstacleOf(lxd, found)) await stopAndDelete(lxd, found).catch(ifAbsent);
  }
  await deleteUnusedProfiles(scope, machine);
}

/** The instance takes over what the model's profile gave it, and gives up the model's volumes, so that those can go. */
export async function releaseInstance(scope: Scope, machine: ResourceRef): Promise<void> {
  const { lxd, tags } = scope;
  const ofModel = (await lxd.list('/profiles', profile)).find(
    (each) =>
      tags.owns(each) &&
      each.config[TAGS.model] === machine.modelUuid &&
      each.config[TAGS.kind] === 'profile',
  );
  for (const { name } of await instancesOf(scope, machine)) {
    await editInstance(lxd, name, (current) => {
      if (!tags.refOf(current)) return undefined;
      // A virtual machine may get `security.nesting` from a profile, but not have it itself.
      const applies = (key: string): boolean => current.type === 'container' || key !== 'security.nesting';
      const inherited = Object.entries(current.expanded_config).filter(
        ([key]) => ofModel?.config[key] !== undefined && applies(key),
      );
      return {
        config: withoutTags({ ...Object.fromEntries(inherited), ...current.config }),
        profiles: current.profiles.filter((each) => each !== ofModel?.name),
        devices: Object.fromEntries(
          Object.entries(current.devices).filter(([device]) => !isVolumeName(device)),
        ),
      };
    });
  }
  await releaseProfiles(scope, machine);
}

export async function requireInstance(scope: Scope, machine: ResourceRef): Promise<Instance> {
  const found = (await instancesOf(scope, machine)).find((each) => !isCopy(each));
  if (found) return found;
  throw new Error(`instance ${payloadOf(machine).name} cannot be found`);
}

async function instancesOf({ lxd, tags }: Scope, machine: ResourceRef): Promise<Instance[]> {
  return tags.pick(await lxd.list('/instances', instance), machine);
}

/** Someone has protected, frozen or copied the instance on purpose, so Wisp does not undo that. */
function obstacleOf({ project }: Lxd, found: Instance): string | undefined {
  const { name, status, expanded_config: config } = found;
  if (isCopy(found)) return heldByCopy('instance', found);
  if (/^(true|1|yes|on)$/i.test(config[PROTECTION] ?? ''))
    return `instance ${name} is protected; run "${lxcCommand(project, 'config', 'set', name, `${PROTECTION}=false`)}"`;
  if (status === 'Frozen' || status === 'Freezing')
    return `instance ${name} is frozen; run "${lxcCommand(project, 'start', name)}"`;
  return undefined;
}

async function stopAndDelete(lxd: Lxd, { name, status }: Instance): Promise<void> {
  if (status !== 'Stopped')
    await lxd.write('PUT', path`/instances/${name}/state`, { action: 'stop', force: true });
  await lxd.write('DELETE', path`/instances/${name}`);
}

async function start(lxd: Lxd, name: string): Promise<void> {
  await lxd
    .write('PUT', path`/instances/${name}/state`, { action: 'start' })
    .catch(async (error: unknown) => {
      if (!(error instanceof LxdRefusal)) throw error;
      // Another request may have started it first.
      if ((await lxd.read(path`/instances/${name}`, instance)).status === 'Running') return;
      throw new ProvisioningError(`instance ${name} does not start: ${error.message}`);
    });
}

async function detailsOnceAddressed(lxd: Lxd, found: Instance): Promise<ResourceDetails | undefined> {
  const isLate = Date.now() - Date.parse(found.last_used_at) > IPV4_WAIT;
  const details = await detailsOf(lxd, found);
  if (details.address !== undefined) return isLate || !details.address.includes(':') ? details : undefined;
  if (!isLate) return undefined;
  throw new Error(
    `instance ${found.name} has no address after ${formatDuration(IPV4_WAIT)}; check that it has a network, and that the host's firewall lets DHCP through`,
  );
}

async function detailsOf(lxd: Lxd, found: Instance): Promise<ResourceDetails> {
  const { name, type, architecture, expanded_config: config } = found;
  const cores = /^\d+$/.exec(config['limits.cpu'] ?? '')?.[0];
  const memory = /^(\d+)MiB$/.exec(config['limits.memory'] ?? '')?.[1];
  const hardware = [
    `arch=${architectureName(architecture)}`,
    cores && `cores=${cores}`,
    memory && `mem=${memory}M`,
  ];
  return {
    location: locationOf(name, lxd.project),
    instanceId: name,
    address: await addressOf(lxd, found),
    zone: found.location ?? (await lxd.environment()).server_name,
    hardware: [...hardware, `virt-type=${type}`].filter(Boolean).join(' '),
  };
}

/** Only the interfaces that LXD gave the instance count, and not a bridge that its workload has made. */
async function addressOf(lxd: Lxd, { name, status, config }: Instance): Promise<string | undefined> {
  if (status !== 'Running') return undefined;
  const { network = {} } = (await lxd.find(path`/instances/${name}/state`, instanceState)) ?? {};
  const given = Object.values(config);
  const interfaces = Object.values(network);
  const own = interfaces.filter(({ hwaddr }) => hwaddr !== '' && given.includes(hwaddr));
  return reachableAddress((own.length > 0 ? own : interfaces).flatMap(({ addresses }) => addresses));
}
