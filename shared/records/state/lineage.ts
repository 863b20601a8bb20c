import type { Entity } from '../../contract/api/schemas/removal.ts';
import { applicationOf } from '../../contract/names.ts';
import type { Machine } from '../entities/machine.ts';
import type { Offer } from '../entities/offer.ts';
import { endsFor, type Relation } from '../entities/relation.ts';
import { graceful, type Removal, strongest } from '../entities/removal.ts';
import type { Saas } from '../entities/saas.ts';
import type { Storage } from '../entities/storage.ts';
import type { Unit } from '../entities/unit.ts';
import { relationsOf, saasOf } from './lookups.ts';
import type { ModelState } from './state.ts';

// An entity is dying when it or a parent has a removal. Nothing is copied down, so removing a parent of
// any size is one write, and forcing it forces everything beneath it at once.

export function modelRemoval(state: ModelState): Removal | undefined {
  return state.model.destruction?.removal;
}

export function applicationRemoval(state: ModelState, name: string): Removal | undefined {
  return strongest(state.applications.get(name)?.removal, modelRemoval(state));
}

export function machineRemoval(state: ModelState, machine: Machine): Removal | undefined {
  return strongest(machine.removal, modelRemoval(state));
}

export function storageRemoval(state: ModelState, storage: Storage): Removal | undefined {
  return strongest(storage.removal, modelRemoval(state));
}

export function unitRemoval(state: ModelState, unit: Unit): Removal | undefined {
  const principal = unit.principal === undefined ? undefined : state.units.get(unit.principal);
  const ofPrincipal = principal && unitRemoval(state, principal);
  return strongest(
    unit.removal,
    // A choice about the principal's storage does not apply to the subordinate's, which is another application.
    ofPrincipal && { ...ofPrincipal, storage: undefined },
    state.machines.get(unit.machine)?.removal,
    applicationRemoval(state, applicationOf(unit.name)),
  );
}

export function saasRemoval(state: ModelState, saas: Saas): Removal | undefined {
  return strongest(saas.removal, modelRemoval(state));
}

export function offerRemoval(state: ModelState, offer: Offer): Removal | undefined {
  return strongest(offer.removal, applicationRemoval(state, offer.application));
}

/** Force does not pass from an application to its relations: the units that survive it keep their hooks. */
export function relationRemoval(state: ModelState, relation: Relation): Removal | undefined {
  if (relation.removal) return relation.removal;
  const ends = [relation.provider, relation.requirer].filter((end) => !end.remote);
  const inherited = strongest(
    ...ends.map((end) => applicationRemoval(state, end.application)),
    saasOf(state, relation)?.removal,
  );
  return inherited && graceful(inherited);
}

/** Whether units should be in the relation: it is neither suspended nor dying. */
export function isOpen(state: ModelState, relation: Relation): boolean {
  return relation.suspended === undefined && !relationRemoval(state, relation);
}

/** The container-scoped relations that keep a subordinate unit beside its principal. */
export function tiesOf(state: ModelState, unit: Unit): Relation[] {
  if (unit.principal === undefined) return [];
  return relationsOf(state, unit).filter(
    (relation) => relation.scope === 'container' && !endsFor(relation, unit.name).remote.subordinate,
  );
}

/** Every entity but the model itself that is dying, with its removal. */
export function dyingEntities(state: ModelState): { entity: Entity; removal: Removal }[] {
  const of = <Value>(
    kind: Entity['kind'],
    records: Map<string, Value>,
    removalOf: (state: ModelState, record: Value) => Removal | undefined,
  ): { entity: Entity; removal: Removal }[] =>
    [...records].flatMap(([id, record]) => {
      const removal = removalOf(state, record);
      return removal ? [{ entity: { kind, id }, removal }] : [];
    });
  return [
    ...of('application', state.applications, (_, { name }) => applicationRemoval(state, name)),
    ...of('saas', state.saas, saasRemoval),
    ...of('offer', state.offers, offerRemoval),
    ...of('machine', state.machines, machineRemoval),
    ...of('relation', state.relations, relationRemoval),
    ...of('storage', state.storage, storageRemoval),
    ...of('unit', state.units, unitRemoval),
  ];
}
