// An enrolled host cannot be made on demand, and its storage cannot leave it.

import { can } from '../../clouds/registry.ts';
import { WispError } from '../../contract/errors.ts';
import { counted } from '../../contract/text/words.ts';
import type { Change } from '../../kernel/change.ts';
import { MAKES_NO_MACHINES } from '../../records/entities/enrolled-host.ts';
import { machines } from '../../records/entities/machine.ts';
import type { Model } from '../../records/entities/model.ts';
import { type ResourceBase, resources } from '../../records/entities/resource.ts';
import type { Storage } from '../../records/entities/storage.ts';
import type { Unit } from '../../records/entities/unit.ts';
import { MANUAL_PLACE } from './enrolment.ts';

function enrolHint(model: Model): string {
  return `Enrol a host with "wisp add-machine -m ${model.name} ssh:[user@]host"`;
}

export function refuseNewMachines(model: Model): void {
  if (can(model, 'enrolled-hosts')) throw new WispError('refused', MAKES_NO_MACHINES, `${enrolHint(model)}.`);
}

/** In a manual model, each unit without a placement takes a machine that has no units. */
export async function placeOnHosts(
  change: Change,
  model: Model,
  count: number,
  to: string[],
): Promise<string[]> {
  if (!can(model, 'enrolled-hosts') || to.length >= count) return to;
  const free = (await change.list(machines.range(model.uuid)))
    .filter(({ id, units, removal }) => units.length === 0 && !removal && !to.includes(id))
    .map(({ id }) => id)
    .sort((left, right) => Number(left) - Number(right));
  const wanted = count - to.length;
  if (free.length >= wanted) return [...to, ...free.slice(0, wanted)];
  throw new WispError(
    'refused',
    `the model has ${counted(free.length, 'empty machine')} for ${counted(wanted, 'unit')}, and ${MAKES_NO_MACHINES}`,
    `${enrolHint(model)}, or share a machine with --to.`,
  );
}

/** The fields that put a new volume on its unit's enrolled host, whatever the model's cloud. Empty otherwise. */
export async function volumeOnHost(change: Change, model: Model, unit: Unit): Promise<Partial<ResourceBase>> {
  const host = await hostOf(change, model, unit);
  return host ? { ...MANUAL_PLACE, host, region: undefined, credential: undefined, within: undefined } : {};
}

export async function checkSameHost(
  change: Change,
  model: Model,
  unit: Unit,
  storage: Storage,
): Promise<void> {
  const volume =
    storage.resource === undefined
      ? undefined
      : await change.get(resources.key(model.uuid, storage.resource));
  if (volume?.host === (await hostOf(change, model, unit))) return;
  const cause = volume?.host
    ? `storage "${storage.id}" is a directory on ${volume.details?.address ?? 'an enrolled host'}, which is not machine ${unit.machine}`
    : `machine ${unit.machine} is an enrolled host, which cannot reach storage "${storage.id}"`;
  throw new WispError('refused', cause);
}

async function hostOf(change: Change, model: Model, unit: Unit): Promise<string | undefined> {
  const machine = await change.get(machines.key(model.uuid, unit.machine));
  return machine?.enrolled ? machine.resource : undefined;
}
