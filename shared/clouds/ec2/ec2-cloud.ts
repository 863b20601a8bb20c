import { TAGS } from '../../contract/stack/ec2-tags.ts';
import type { ResourceDetails, ResourceRef } from '../../records/entities/resource.ts';
import type { Cloud, CloudAccess, Disks, IngressRule, ResourceSpec } from '../cloud.ts';
import { Account, tagOf } from './account.ts';
import { setIngress } from './groups.ts';
import { createInstance, deleteInstance, observeInstance, planLaunch, releaseInstance } from './instances.ts';
import { createNetwork, observeNetwork, planNetwork, releaseNetwork, sweep } from './network.ts';
import {
  attachVolume,
  createVolume,
  deleteVolume,
  detachVolume,
  observeVolume,
  planVolume,
  releaseVolume,
} from './volumes.ts';

/** A machine is an instance with a security group of its own, a volume is on EBS, and a network is a shared group. */
export class Ec2Cloud implements Cloud {
  readonly #account: Account;
  readonly disks: Disks = {
    attach: (volume, machine) => attachVolume(this.#account, volume, machine),
    detach: (volume) => detachVolume(this.#account, volume),
  };

  constructor(access: CloudAccess, table: string) {
    this.#account = new Account(access, table);
  }

  accountId(): Promise<string | undefined> {
    return this.#account.id();
  }

  async plan(spec: ResourceSpec): Promise<object> {
    if (spec.kind === 'machine') return planLaunch(this.#account, spec);
    return spec.kind === 'volume' ? planVolume(this.#account, spec) : planNetwork(this.#account, spec);
  }

  create(spec: ResourceSpec): Promise<ResourceDetails> {
    if (spec.kind === 'machine') return createInstance(this.#account, spec);
    return spec.kind === 'volume' ? createVolume(this.#account, spec) : createNetwork(this.#account, spec);
  }

  observe(resource: ResourceRef): Promise<ResourceDetails | undefined> {
    if (resource.kind === 'machine') return observeInstance(this.#account, resource);
    return (resource.kind === 'volume' ? observeVolume : observeNetwork)(this.#account, resource);
  }

  async delete(resource: ResourceRef): Promise<void> {
    if (resource.kind === 'machine') return deleteInstance(this.#account, resource);
    if (resource.kind !== 'volume') return sweep(this.#account, resource);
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

  setIngress(machine: ResourceRef, rules: IngressRule[]): Promise<void> {
    return setIngress(this.#account, machine, rules);
  }
}
