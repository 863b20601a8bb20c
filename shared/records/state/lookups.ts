import type { Entity } from '../../contract/api/schemas/removal.ts';
import { applicationOf } from '../../contract/names.ts';
import { endsFor, type Relation } from '../entities/relation.ts';
import type { Resource } from '../entities/resource.ts';
import type { Saas } from '../entities/saas.ts';
import type { Unit } from '../entities/unit.ts';
import type { ModelState, Observation } from './state.ts';

/** A principal unit and its subordinates, who alone see each other in a container-scoped relation. */
export function containerOf(state: ModelState, unit: Unit): string[] {
  const principal = state.units.get(unit.principal ?? unit.name);
  return principal ? [principal.name, ...principal.subordinates] : [];
}

export function resourceOfMachine(state: ModelState, machine: string): Resource | undefined {
  return state.resources.get(state.machines.get(machine)?.resource ?? '');
}

export function resourceOfStorage(state: ModelState, storage: string): Resource | undefined {
  return state.resources.get(state.storage.get(storage)?.resource ?? '');
}

/**
 * When the machine's agent became lost, if it is lost.
 * An agent that never polled is lost `agent-lost-after` from its machine's creation, or from the end of a first
 * boot, which may take many minutes to upgrade packages.
 */
export function lostSince({ state, settings, now }: Observation, machine: string): number | undefined {
  const resource = resourceOfMachine(state, machine);
  const firstCallDue =
    resource?.state === 'ready'
      ? Math.max(resource.createdAt, resource.firstBootUntil ?? 0) + settings['agent-lost-after']
      : undefined;
  const due = state.presence.get(machine)?.leaseUntil ?? firstCallDue;
  return due !== undefined && due <= now ? due : undefined;
}

export function addressOf(state: ModelState, machine: string): string | undefined {
  return resourceOfMachine(state, machine)?.details?.address;
}

export function zoneOf(state: ModelState, machine: string): string | undefined {
  return resourceOfMachine(state, machine)?.details?.zone;
}

/** The address for clients outside the model. */
export function publicAddressOf(state: ModelState, machine: string): string | undefined {
  const details = resourceOfMachine(state, machine)?.details;
  return details?.publicAddress ?? details?.address;
}

export function locationOf(state: ModelState, id: string): string | undefined {
  return resourceOfStorage(state, id)?.details?.location;
}

/** The relations that a unit takes part in. A subordinate is not in its application's relations to other principals. */
export function relationsOf(state: ModelState, unit: Unit): Relation[] {
  const ids = state.applications.get(applicationOf(unit.name))?.relations ?? [];
  return ids
    .flatMap((id) => state.relations.get(String(id)) ?? [])
    .filter((relation) => {
      if (relation.scope === 'global' || unit.principal === undefined) return true;
      const { remote } = endsFor(relation, unit.name);
      return remote.subordinate || remote.application === applicationOf(unit.principal);
    });
}

/** The SAAS of a consumer's relation, unless that has been forced away or replaced. */
export function saasOf(state: ModelState, { link }: Relation): Saas | undefined {
  const saas = link?.side === 'consuming' ? state.saas.get(link.saas) : undefined;
  return link?.side === 'consuming' && saas?.id === link.saasId ? saas : undefined;
}

/** The machine as an entity, with its pod's name if it is a pod. */
export function machineEntity(state: ModelState, id: string): Entity {
  return { kind: 'machine', id, pod: state.machines.get(id)?.pod };
}

export function isLeader(state: ModelState, unit: string): boolean {
  return state.leaders.get(applicationOf(unit))?.unit === unit;
}
