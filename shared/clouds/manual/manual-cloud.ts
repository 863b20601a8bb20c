import { HOST } from '../../contract/host-paths.ts';
import { transact } from '../../kernel/change.ts';
import type { Context } from '../../kernel/context.ts';
import { readOne, readRange } from '../../kernel/store/reading.ts';
import {
  dropHostEntry,
  type HostEntry,
  hostEntries,
  MAKES_NO_MACHINES,
} from '../../records/entities/enrolled-host.ts';
import type { ResourceDetails, ResourceRef } from '../../records/entities/resource.ts';
import { type Cloud, type Preparation, ProvisioningError, type ResourceSpec } from '../cloud.ts';

/**
 * The cloud of hosts that users enrol. It never connects to a host:
 * it records what the host's agent is to do, and the agent confirms.
 */
export class ManualCloud implements Cloud {
  readonly #context: Context;

  constructor(context: Context) {
    this.#context = context;
  }

  async prepare(): Promise<Preparation> {
    return {};
  }

  async observe({ id }: ResourceRef): Promise<ResourceDetails | undefined> {
    return (await readOne(this.#context.store, hostEntries.key(id)))?.details;
  }

  /** Only enrolment makes a machine. A volume is a directory, which the agent makes before the first hook that sees it. */
  create(spec: ResourceSpec): Promise<ResourceDetails> {
    return transact(this.#context, async (change) => {
      const { id, kind, modelUuid } = spec;
      const existing = await change.get(hostEntries.key(id));
      if (existing) return existing.details;
      if (spec.kind !== 'volume') throw new ProvisioningError(MAKES_NO_MACHINES);
      const host = spec.host === undefined ? undefined : await change.get(hostEntries.key(spec.host));
      if (!host) throw new ProvisioningError('its machine is not an enrolled host');
      const details = { location: `${HOST.storage}/${id}`, address: host.details.address };
      change.put(hostEntries.key(id), { id, kind, modelUuid, details, host: host.id });
      change.put(hostEntries.key(host.id), { ...host, volumes: { ...host.volumes, [id]: 'keep' } });
      return details;
    });
  }

  delete({ id }: ResourceRef): Promise<void> {
    return transact(this.#context, async (change) => {
      const entry = await change.get(hostEntries.key(id));
      if (entry?.host === undefined) return awaitAgent(entry);
      const host = await change.get(hostEntries.key(entry.host));
      if (!host) {
        throw new Error(
          `${entry.details.address} no longer has an agent, so delete the directory there yourself, force the removal and forget its leftover`,
        );
      }
      change.put(hostEntries.key(host.id), { ...host, volumes: { ...host.volumes, [id]: 'delete' } });
    });
  }

  release({ id, kind }: ResourceRef): Promise<void> {
    return transact(this.#context, async (change) =>
      kind === 'volume' ? dropHostEntry(change, id) : awaitAgent(await change.get(hostEntries.key(id))),
    );
  }

  async list(): Promise<ResourceRef[]> {
    const all = await readRange(this.#context.store, hostEntries.range());
    return all.map(({ id, kind, modelUuid }) => ({ id, kind, modelUuid }));
  }
}

/** The tombstone on the agent's token already tells it to uninstall itself, so this only reports a fault. */
function awaitAgent(machine: HostEntry | undefined): void {
  if (machine?.fault) throw new Error(`its agent reports: ${machine.fault}`);
}
