import { TAGS } from '../../contract/stack/ec2-tags.ts';
import type { ResourceDetails, ResourceRef, VolumeAccess } from '../../records/entities/resource.ts';
import type { CloudWith, IngressRule } from '../capabilities.ts';
import type { CloudAccess, DeleteOptions, Preparation, ResourceSpec } from '../cloud.ts';
import { Account, tagOf } from './account.ts';
import { setIngress } from './groups.ts';
import {
  createInstance,
  deleteInstance,
  observeInstance,
  prepareLaunch,
  releaseInstance,
} from './instances.ts';
import { createNetwork, deleteNetwork, observeNetwork, prepareNetwork, releaseNetwork } from './network.ts';
import {
  attachVolume,
  createVolume,
  deleteVolume,
  detachVolume,
  observeVolume,
  prepareVolume,
  releaseVolume,
} from './volumes.ts';

/**
 * The AWS account in which the resource was requested.
 * It is not stored for the controller's own role, whose account cannot change.
 */
interface Payload {
  account: string;
}

/** A machine is an instance with a security group of its own, a volume is on EBS, and a network is a shared group. */
export class Ec2Cloud implements CloudWith<'disks' | 'firewall'> {
  readonly #account: Account;
  readonly #credentialName: string | undefined;

  constructor(access: CloudAccess, table: string) {
    this.#account = new Account(access, table);
    this.#credentialName = access.credentialName;
  }

  async prepare(spec: ResourceSpec): Promise<Preparation> {
    const request = spec.request ?? (await this.#newRequest(spec));
    const account = await this.#confirmAccount(spec);
    return { request, payload: account === undefined ? undefined : { account } };
  }

  create(spec: ResourceSpec): Promise<ResourceDetails> {
    if (spec.kind === 'machine') return createInstance(this.#account, spec);
    return spec.kind === 'volume' ? createVolume(this.#account, spec) : createNetwork(this.#account, spec);
  }

  async observe(resource: ResourceRef): Promise<ResourceDetails | undefined> {
    const details = await this.#find(resource);
    if (!details && resource.payload) await this.#confirmAccount(resource);
    return details;
  }

  async delete(resource: ResourceRef, options: DeleteOptions = {}): Promise<void> {
    if (resource.kind === 'machine') return deleteInstance(this.#account, resource);
    if (resource.kind !== 'volume') return deleteNetwork(this.#account, resource, options);
    for (const volume of await this.#account.volumes(resource)) await deleteVolume(this.#account, volume);
  }

  async release(resource: ResourceRef): Promise<void> {
    if (resource.kind === 'machine') return releaseInstance(this.#account, resource);
    if (resource.kind !== 'volume') return releaseNetwork(this.#account, resource);
    for (const volume of await this.#account.volumes(resource)) await releaseVolume(this.#account, volume);
  }

  async list(): Promise<ResourceRef[]> {
    const account = this.#account;
    const found = await Promise.all([
      account.instances({}),
      account.volumes({ kind: 'volume' }),
      account.groups({}),
    ]);
    const refs = found.flat().map((item) => ({
      id: tagOf(item, TAGS.resource) ?? '',
      kind: tagOf(item, TAGS.kind) as ResourceRef['kind'],
      modelUuid: tagOf(item, TAGS.model) ?? '',
    }));
    return [...new Map(refs.map((ref) => [ref.id, ref])).values()];
  }

  async attach(volume: ResourceRef, machine: ResourceRef): Promise<VolumeAccess> {
    return { devices: await attachVolume(this.#account, volume, machine) };
  }

  detach(volume: ResourceRef): Promise<void> {
    return detachVolume(this.#account, volume);
  }

  setIngress(machine: ResourceRef, rules: IngressRule[]): Promise<void> {
    return setIngress(this.#account, machine, rules);
  }

  #find(resource: ResourceRef): Promise<ResourceDetails | undefined> {
    if (resource.kind === 'machine') return observeInstance(this.#account, resource);
    return (resource.kind === 'volume' ? observeVolume : observeNetwork)(this.#account, resource);
  }

  async #newRequest(spec: ResourceSpec): Promise<object> {
    if (spec.kind === 'machine') return prepareLaunch(this.#account, spec);
    return spec.kind === 'volume' ? prepareVolume(this.#account, spec) : prepareNetwork(this.#account, spec);
  }

  /**
   * Throws if the credential is now of another AWS account,
   * where the resource would look deleted or be created twice.
   */
  async #confirmAccount({ payload }: ResourceRef): Promise<string | undefined> {
    const account = (payload as Payload | undefined)?.account;
    const present = await this.#account.id();
    if (account === undefined || account === present) return present;
    throw new Error(
      `it is in account ${account}, and credential "${this.#credentialName}" is now of account ${present}; see "wisp update-credential"`,
    );
  }
}
