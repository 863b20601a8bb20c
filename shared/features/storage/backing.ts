// What a storage instance is made of, which depends on its pool and on its unit's machine.

import { providerOf } from '../../clouds/registry.ts';
import type { MachineProvider, PoolAttributes, StorageKind } from '../../contract/api/schemas/storage.ts';
import { WispError } from '../../contract/errors.ts';
import type { Machine } from '../../records/entities/machine.ts';
import type { Model } from '../../records/entities/model.ts';
import type { StoragePool } from '../../records/entities/storage-pool.ts';
import { MANUAL_PLACE } from '../hosts/enrolment.ts';

/** One that has no id is yet to be added. */
export type Host = Pick<Machine, 'mounts' | 'enrolled'> & { id?: string };

/** A volume with these attributes, storage that the agent makes, or the reason why it can be neither. */
export type Backing = { pool: string } & (
  | { attributes: PoolAttributes; onMachine?: undefined; fault?: undefined }
  | { onMachine: MachineProvider; attributes?: undefined; fault?: undefined }
  | { fault: string; attributes?: undefined; onMachine?: undefined }
);

export function backingOf(
  model: Model,
  host: Host,
  kind: StorageKind,
  pool: StoragePool | undefined,
): Backing {
  const { provider: own, onMachines } = providerOf(host.enrolled ? MANUAL_PLACE : model).storage;
  const provider = pool?.provider ?? (own.kinds.includes(kind) ? own.name : 'loop');
  const name = pool?.name ?? provider;
  const where = describeHost(model, host);
  // Bundles ask for `rootfs` when any file system will do.
  if (provider === 'rootfs' && !host.mounts) return { pool: own.name, attributes: {} };
  if (provider === own.name) {
    const fault = kindFault(model, host, kind);
    return fault ? { pool: name, fault } : { pool: name, attributes: pool?.attributes ?? {} };
  }
  const onMachine = onMachines.find((each) => each === provider);
  if (!onMachine) return { pool: name, fault: `${where} cannot have ${pool ? provider : kind} storage` };
  if (!host.mounts)
    return { pool: name, fault: `${where} cannot have ${provider} storage, since its agent cannot mount` };
  return { pool: name, onMachine };
}

/** An agent that knows only filesystem storage would format a block store. */
export function kindFault(model: Model, host: Host, kind: StorageKind): string | undefined {
  if (kind === 'filesystem' || host.mounts) return undefined;
  return `${describeHost(model, host)} cannot have block storage, since its agent is of an earlier release`;
}

export function refuseFault(name: string, fault: string | undefined): void {
  if (fault === undefined) return;
  const hint = 'Choose another pool or machine. docs/storage.md says what each kind of machine can have.';
  throw new WispError('refused', `storage "${name}": ${fault}`, hint);
}

function describeHost(model: Model, { id, enrolled }: Host): string {
  if (id === undefined) return `a unit on cloud "${model.cloud}"`;
  return enrolled ? `machine ${id}, an enrolled host,` : `machine ${id}`;
}
