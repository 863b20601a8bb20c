// The request that creates an instance.

import * as z from 'zod';
import { type Constraints, parseConstraints } from '../../contract/api/schemas/constraints.ts';
import { type Lxd, LxdRefusal, path } from '../../contract/lxd/api.ts';
import { type Config, type Devices, type Environment, profile } from '../../contract/lxd/schemas.ts';
import { listed } from '../../contract/text/words.ts';
import { hideCredentials } from '../../contract/values/proxy.ts';
import { type MachineSpec, ProvisioningError, TryInstead } from '../cloud.ts';
import { draftUserData, refuseLoopbackController, userDataOf } from '../first-boot.ts';
import { architectureName, imageSources } from './images.ts';
import type { Scope } from './scope.ts';

/** An instance's name keeps it from being made twice, so a request has only to say which image sources have failed. */
const launchRequest = z.object({ failures: z.array(z.string()).default([]) });

const VIRT_TYPES = ['container', 'virtual-machine'];

export function checkLaunch(spec: MachineSpec): void {
  refuseLoopbackController(spec);
  const type = parseConstraints(spec.constraints)['virt-type'];
  if (type !== undefined && !VIRT_TYPES.includes(type))
    throw new ProvisioningError(`virt-type is ${type}, and LXD has only ${VIRT_TYPES.join(' and ')}`);
}

/** An earlier request may still be downloading the image. It is then awaited, and not repeated. */
export async function launch(
  { lxd, tags }: Scope,
  spec: MachineSpec,
  name: string,
  profiles: string[],
): Promise<void> {
  const constraints = parseConstraints(spec.constraints);
  const environment = await lxd.environment();
  checkArchitecture(constraints, environment);
  const member = memberFor(spec, constraints, environment);
  const { failures } = launchRequest.parse(spec.request ?? {});
  const sources = await imageSources(lxd, spec, environment);
  const source = sources[failures.length] ?? sources[0];
  const userData = userDataOf(draftUserData(spec), spec.agent.token);
  const instance = {
    name,
    type: constraints['virt-type'] ?? 'container',
    instance_type: constraints['instance-type'],
    source: { type: 'image', ...source },
    profiles,
    config: {
      ...limitsOf(constraints),
      'cloud-init.user-data': userData,
      // Images of Ubuntu 20.04 and earlier read only this key.
      'user.user-data': userData,
      ...tags.for(spec, name),
    },
    devices: await rootDiskOf(lxd, constraints),
  };
  try {
    const [running] = await lxd.operationsOn(name);
    const target = member === undefined ? '/instances' : path`/instances?target=${member}`;
    await (running ? lxd.finish(running) : lxd.write('POST', target, instance));
  } catch (error) {
    if (!(error instanceof LxdRefusal && error.status === undefined && source?.server !== undefined))
      throw error;
    // Status shows this to every reader of the model.
    const failure = `${source.server}: ${error.message}`.replace(/https:\/\/\S+/g, hideCredentials);
    const all = [...failures, failure];
    if (all.length < sources.length) throw new TryInstead(failure, { failures: all });
    throw new ProvisioningError(
      `LXD cannot make an instance from image ${source.alias} of ${all.join('; nor of ')}`,
    );
  }
}

function checkArchitecture({ arch }: Constraints, { kernel_architecture }: Environment): void {
  const own = architectureName(kernel_architecture);
  if (arch !== undefined && arch !== own)
    throw new ProvisioningError(`LXD's host is ${own}, and not ${arch}`);
}

/** The members of a cluster are its zones, and a single server is one zone of its own name. */
function memberFor(
  { zone, agent }: MachineSpec,
  { zones = [] }: Constraints,
  environment: Environment,
): string | undefined {
  if (zone !== undefined && zones.length > 0 && !zones.includes(zone))
    throw new ProvisioningError(`its storage is in ${zone}, which is not among its zones`);
  if (environment.server_clustered) return zone ?? zones[Number(agent.machine) % zones.length];
  if (zones.length === 0 || zones.includes(environment.server_name)) return undefined;
  throw new ProvisioningError(`LXD's only zone is ${environment.server_name}, and not ${listed(zones)}`);
}

function limitsOf({ cores, mem }: Constraints): Config {
  return { ...(cores && { 'limits.cpu': String(cores) }), ...(mem && { 'limits.memory': `${mem}MiB` }) };
}

/** A device replaces the profile's of the same name, and an instance can have only one root disk. */
async function rootDiskOf(
  lxd: Lxd,
  { 'root-disk': size, 'root-disk-source': pool }: Constraints,
): Promise<Devices> {
  if (!size && !pool) return {};
  const [name, usual] = await defaultRootDisk(lxd);
  return { [name]: { ...usual, ...(pool && { pool }), ...(size && { size: `${size}MiB` }) } };
}

export async function defaultRootDisk(lxd: Lxd): Promise<[name: string, device: Config]> {
  const { devices } = await lxd.read('/profiles/default', profile);
  const found = Object.entries(devices).find(([, device]) => device.type === 'disk' && device.path === '/');
  if (found) return found;
  throw new ProvisioningError(`the default profile of LXD's project ${lxd.project} has no root disk`);
}
