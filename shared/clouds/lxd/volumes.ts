// A volume is a custom volume of a storage pool, which LXD mounts in the instance.

import { isDeepStrictEqual } from 'node:util';
import { ifAbsent, type Lxd, LxdRefusal, nameIn, path } from '../../contract/lxd/api.ts';
import { pool as poolSchema, type Volume, volume } from '../../contract/lxd/schemas.ts';
import type { ResourceDetails, ResourceRef, VolumeAccess } from '../../records/entities/resource.ts';
import { NotReady, ProvisioningError, type VolumeSpec } from '../cloud.ts';
import { editInstance } from './edit-instance.ts';
import { requireInstance } from './instances.ts';
import { defaultRootDisk } from './launch.ts';
import { locationOf, payloadOf } from './names.ts';
import { describeUsers, ensure, type Scope } from './scope.ts';
import { poolChoice } from './storage.ts';
import { heldByCopy, isCopy, TAGS, withoutTags } from './tags.ts';

type PooledVolume = Volume & { pool: string };

/** A charm chooses its mount points, and LXD copies a device's path into a file that it runs the container from. */
const PLAIN_PATH = /^(\/[\w@+-][\w.@+-]*)+$/;
const OTHER_MOUNTS = '/media';

export async function poolFor(lxd: Lxd, spec: VolumeSpec): Promise<string | undefined> {
  if (spec.zone === undefined) throw new NotReady('it waits for its machine, whose zone it takes');
  return poolChoice(spec.attributes).name ?? (await defaultRootDisk(lxd))[1].pool;
}

export async function createVolume(scope: Scope, spec: VolumeSpec, name: string): Promise<ResourceDetails> {
  const { lxd, tags } = scope;
  const { pool = '' } = payloadOf(spec);
  const driver = await createPool(scope, pool, poolChoice(spec.attributes).driver);
  const member = (await lxd.environment()).server_clustered ? spec.zone : undefined;
  // A directory has no size, unless its file system has project quotas.
  const size = driver !== 'dir' && spec.sizeMib ? { size: `${Math.ceil(spec.sizeMib)}MiB` } : {};
  const made = await ensure(lxd, urlOf({ pool, name, location: member }), volume, () =>
    lxd.write('POST', onMember(collectionOf(pool), member), {
      name,
      content_type: 'filesystem',
      config: { ...size, ...tags.for(spec, name) },
    }),
  );
  tags.requireOwn('volume', made, spec);
  return detailsOf(lxd, { ...made, pool });
}

export async function observeVolume(
  scope: Scope,
  resource: ResourceRef,
): Promise<ResourceDetails | undefined> {
  const tagged = await volumesOf(scope, resource);
  const found = tagged.find((each) => !isCopy(each)) ?? tagged[0];
  return found && { ...detailsOf(scope.lxd, found), heldBy: obstacleOf(found) };
}

export async function attachVolume(
  scope: Scope,
  resource: ResourceRef,
  machine: ResourceRef,
  mountPoint: string,
): Promise<VolumeAccess> {
  const found = (await volumesOf(scope, resource)).find((each) => !isCopy(each));
  if (!found) throw new Error(`volume ${payloadOf(resource).name} cannot be found`);
  const { name, pool } = found;
  const directory = PLAIN_PATH.test(mountPoint) ? mountPoint : `${OTHER_MOUNTS}/${name}`;
  const device = { type: 'disk', pool, source: name, path: directory };
  await editInstance(scope.lxd, (await requireInstance(scope, machine)).name, ({ devices }) =>
    isDeepStrictEqual(devices[name], device) ? undefined : { devices: { ...devices, [name]: device } },
  );
  return { directory };
}

/** Detaches it only from this controller's instances. */
export async function detachVolume(scope: Scope, resource: ResourceRef): Promise<void> {
  const { lxd, tags } = scope;
  const originals = (await volumesOf(scope, resource)).filter((each) => !isCopy(each));
  for (const { name, used_by: users } of originals) {
    for (const url of users.filter((user) => user.startsWith('/1.0/instances/'))) {
      await editInstance(lxd, nameIn(url), (current) => {
        const { [name]: attached, ...devices } = current.devices;
        return attached && tags.owns(current) ? { devices } : undefined;
      });
    }
  }
}

export async function deleteVolume(scope: Scope, resource: ResourceRef): Promise<void> {
  await detachVolume(scope, resource);
  for (const found of await volumesOf(scope, resource)) {
    if (!obstacleOf(found)) await scope.lxd.write('DELETE', urlOf(found)).catch(ifAbsent);
  }
  const { pool } = payloadOf(resource);
  if (pool !== undefined) await deletePoolIfUnused(scope, pool);
}

/** The volume is detached first, since Wisp may not touch it once the tags are gone. */
export async function releaseVolume(scope: Scope, resource: ResourceRef): Promise<void> {
  await detachVolume(scope, resource);
  for (const found of await volumesOf(scope, resource)) {
    const { value, etag } = await scope.lxd.readForUpdate(urlOf(found), volume);
    await scope.lxd.write('PUT', urlOf(found), { ...value, config: withoutTags(value.config) }, etag);
  }
}

/** Every pool is searched, since a user can move a volume. A snapshot is listed too, and goes with its volume. */
export async function listVolumes(lxd: Lxd): Promise<PooledVolume[]> {
  const pools = (await lxd.list('/storage-pools', poolSchema)).map(({ name }) => name);
  const lists = pools.map(async (pool) =>
    (await lxd.list(collectionOf(pool), volume)).map((each) => ({ ...each, pool })),
  );
  return (await Promise.all(lists)).flat().filter(({ name }) => !name.includes('/'));
}

async function volumesOf({ lxd, tags }: Scope, resource: ResourceRef): Promise<PooledVolume[]> {
  return tags.pick(await listVolumes(lxd), resource);
}

function obstacleOf(found: Volume): string | undefined {
  if (isCopy(found)) return heldByCopy('volume', found);
  return found.used_by.length > 0
    ? `volume ${found.name} is in use by ${describeUsers(found.used_by)}`
    : undefined;
}

/** Gives the pool's driver. A pool that exists is only used, whoever made it. */
async function createPool({ lxd, tags }: Scope, name: string, driver: string | undefined): Promise<string> {
  const wanted = { name, driver: driver ?? 'dir', config: { [TAGS.controller]: tags.controller } };
  const found = await ensure(lxd, path`/storage-pools/${name}`, poolSchema, () =>
    lxd.write('POST', '/storage-pools', wanted).catch((error: unknown) => {
      throw error instanceof LxdRefusal
        ? new ProvisioningError(`LXD cannot make pool ${name}: ${error.message}`)
        : error;
    }),
  );
  if (driver === undefined || driver === found.driver) return found.driver;
  throw new ProvisioningError(`LXD's pool ${name} has the driver ${found.driver}, and not ${driver}`);
}

async function deletePoolIfUnused({ lxd, tags }: Scope, name: string): Promise<void> {
  const target = path`/storage-pools/${name}`;
  const found = await lxd.find(target, poolSchema);
  if (found?.config[TAGS.controller] === tags.controller && found.used_by.length === 0)
    await lxd.write('DELETE', target).catch(ifAbsent);
}

function detailsOf({ project }: Lxd, { pool, name, location }: PooledVolume): ResourceDetails {
  return { location: locationOf(`${pool}/${name}`, project), zone: location };
}

function collectionOf(pool: string): string {
  return path`/storage-pools/${pool}/volumes/custom`;
}

function urlOf({ pool, name, location }: Pick<PooledVolume, 'pool' | 'name' | 'location'>): string {
  return onMember(collectionOf(pool) + path`/${name}`, location);
}

function onMember(target: string, member: string | undefined): string {
  return member === undefined ? target : target + path`?target=${member}`;
}
