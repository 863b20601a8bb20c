import * as z from 'zod';
import type { ConfigValues } from '../../contract/api/schemas/charm.ts';
import { WispError } from '../../contract/errors.ts';
import { ifUnfinished, Lxd, LxdRefusal, path, Unfinished } from '../../contract/lxd/api.ts';
import { fingerprintOf, type LxdAddress } from '../../contract/lxd/connection.ts';
import { instance, profile } from '../../contract/lxd/schemas.ts';
import type { ResourceDetails, ResourceRef, VolumeAccess } from '../../records/entities/resource.ts';
import type { CloudWith } from '../capabilities.ts';
import {
  type CharmProfile,
  type CloudAccess,
  NotReady,
  type Preparation,
  ProvisioningError,
  type ResourceSpec,
} from '../cloud.ts';
import {
  createInstance,
  deleteInstance,
  observeInstance,
  releaseInstance,
  requireInstance,
} from './instances.ts';
import { checkLaunch, defaultRootDisk } from './launch.ts';
import { nameFor, type Payload, payloadOf, projectOf } from './names.ts';
import {
  createModelProfile,
  deleteUnusedProfiles,
  observeProfiles,
  releaseProfiles,
  setCharmProfiles,
} from './profiles.ts';
import type { Scope } from './scope.ts';
import { Tags } from './tags.ts';
import {
  attachVolume,
  createVolume,
  deleteVolume,
  detachVolume,
  listVolumes,
  observeVolume,
  poolFor,
  releaseVolume,
} from './volumes.ts';

const INSTANCES = { observe: observeInstance, delete: deleteInstance, release: releaseInstance };
const VOLUMES = { observe: observeVolume, delete: deleteVolume, release: releaseVolume };
const PROFILES = { observe: observeProfiles, delete: deleteUnusedProfiles, release: releaseProfiles };

const project = z.object({ name: z.string() });

/** A machine is an instance, a volume is a custom volume, and a model has a profile. */
export class LxdCloud implements CloudWith<'disks' | 'preflight' | 'profiles'> {
  readonly #address: LxdAddress;
  readonly #tags: Tags;
  readonly #patience: number | undefined;

  /** `patience` is how long one call waits for LXD's operations, in milliseconds. */
  constructor(access: CloudAccess, socket: string | undefined, patience?: number) {
    this.#address = addressOf(access, socket);
    this.#tags = new Tags(access.controllerUuid);
    this.#patience = patience;
  }

  async prepare(spec: ResourceSpec): Promise<Preparation> {
    const payload: Payload = { project: projectOf(spec.config), name: nameFor(spec) };
    const { lxd } = this.#open(payload.project);
    // A daemon that is down is found here, before the resource counts as requested.
    await lxd.environment();
    if (spec.kind === 'machine') checkLaunch(spec);
    if (spec.kind === 'volume') payload.pool = await poolFor(lxd, spec);
    return { payload, request: spec.request ?? {} };
  }

  create(spec: ResourceSpec): Promise<ResourceDetails> {
    return this.#create(spec).catch((error: unknown) => {
      return asWaiting(
        error instanceof LxdRefusal && isFinal(error, spec) ? new ProvisioningError(error.message) : error,
      );
    });
  }

  observe(resource: ResourceRef): Promise<ResourceDetails | undefined> {
    return callsFor(resource).observe(this.#scopeOf(resource), resource);
  }

  delete(resource: ResourceRef): Promise<void> {
    return callsFor(resource).delete(this.#scopeOf(resource), resource).catch(ifUnfinished);
  }

  release(resource: ResourceRef): Promise<void> {
    return callsFor(resource).release(this.#scopeOf(resource), resource).catch(ifUnfinished);
  }

  async list(): Promise<ResourceRef[]> {
    const refs = new Map<string, ResourceRef>();
    for (const { name } of await this.#open().lxd.list('/projects', project)) {
      const { lxd, tags } = this.#open(name);
      const lists = [lxd.list('/instances', instance), lxd.list('/profiles', profile), listVolumes(lxd)];
      for (const ref of (await Promise.all(lists)).flat().flatMap((each) => tags.refOf(each) ?? []))
        refs.set(ref.id, ref);
    }
    return [...refs.values()];
  }

  attach(volume: ResourceRef, machine: ResourceRef, mountPoint: string): Promise<VolumeAccess> {
    return attachVolume(this.#scopeOf(volume), volume, machine, mountPoint).catch(asWaiting);
  }

  detach(volume: ResourceRef): Promise<void> {
    return detachVolume(this.#scopeOf(volume), volume).catch(asWaiting);
  }

  async setProfiles(machine: ResourceRef, profiles: CharmProfile[]): Promise<void> {
    const scope = this.#scopeOf(machine);
    await setCharmProfiles(scope, machine, await requireInstance(scope, machine), profiles).catch(asWaiting);
  }

  async checkAccess(): Promise<void> {
    await this.#open().lxd.environment();
  }

  async checkModel(_name: string, config: ConfigValues): Promise<void> {
    const { lxd } = this.#open(projectOf(config));
    await lxd.environment();
    if (!(await lxd.find(path`/projects/${lxd.project}`, project)))
      throw new WispError(
        'refused',
        `LXD has no project ${lxd.project}`,
        `Make it with "lxc project create ${lxd.project}".`,
      );
    await defaultRootDisk(lxd).catch((error: unknown) => {
      if (!(error instanceof ProvisioningError)) throw error;
      throw new WispError(
        'refused',
        error.message,
        'Give it a disk and a network, as "lxd init" does for the default project.',
      );
    });
  }

  #create(spec: ResourceSpec): Promise<ResourceDetails> {
    const [scope, name] = [this.#scopeOf(spec), nameFor(spec)];
    if (spec.kind === 'machine') return createInstance(scope, spec, name);
    return spec.kind === 'volume' ? createVolume(scope, spec, name) : createModelProfile(scope, spec, name);
  }

  #scopeOf(resource: ResourceRef): Scope {
    return this.#open(payloadOf(resource).project);
  }

  #open(name?: string): Scope {
    return { lxd: new Lxd(this.#address, name, this.#patience), tags: this.#tags };
  }
}

function callsFor({ kind }: ResourceRef): typeof INSTANCES {
  if (kind === 'machine') return INSTANCES;
  return kind === 'volume' ? VOLUMES : PROFILES;
}

/** What a volume lacks is its pool, which may have just gone with its last volume and is made again. */
function isFinal({ status }: LxdRefusal, { kind }: ResourceSpec): boolean {
  return status === undefined || status === 400 || (status === 404 && kind !== 'volume');
}

/** `observe` finds an instance that LXD is still creating, so such a request no longer counts as in flight. */
function asWaiting(error: unknown): never {
  throw error instanceof Unfinished ? new NotReady(error.message, true) : error;
}

/** A cloud that a user adds always has an endpoint, so only the built-in one gets the socket. */
function addressOf(
  { definition: { name, endpoint }, credential }: CloudAccess,
  socket: string | undefined,
): LxdAddress {
  if (endpoint === undefined && socket !== undefined) return { socket };
  const { 'server-cert': server, 'client-cert': cert, 'client-key': key } = credential?.attributes ?? {};
  if (endpoint === undefined || !server || !cert || !key)
    throw new Error(`cloud "${name}" needs an endpoint and a credential`);
  try {
    return { endpoint, fingerprint: fingerprintOf(server), cert, key };
  } catch {
    throw new Error("the credential's server-cert is not a certificate in PEM");
  }
}
