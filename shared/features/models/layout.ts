import { describeCapabilities } from '../../clouds/registry.ts';
import type { ApplicationLayout, ModelLayout } from '../../contract/api/schemas/layout.ts';
import { groupBy } from '../../contract/lists.ts';
import { applicationOf, unitNames } from '../../contract/names.ts';
import { compareNames } from '../../contract/text/order.ts';
import { endName, isPeer } from '../../contract/values/endpoints.ts';
import type { Context } from '../../kernel/context.ts';
import type { Model } from '../../records/entities/model.ts';
import type { Removal } from '../../records/entities/removal.ts';
import { saasUrl } from '../../records/entities/saas.ts';
import { readNextUnits } from '../../records/entities/sequences.ts';
import {
  applicationRemoval,
  machineRemoval,
  offerRemoval,
  relationRemoval,
  saasRemoval,
  unitRemoval,
} from '../../records/state/lineage.ts';
import { type ModelState, observeModel } from '../../records/state/state.ts';

export async function readLayout(context: Context, model: Model): Promise<ModelLayout> {
  // Read before the units. If the layout misses a new unit, the number is stale too,
  // and a request that relies on it is refused.
  const numbers = await readNextUnits(context.store, model.uuid);
  const { state } = await observeModel(context, model);
  const scales = [...state.applications.values()].flatMap(({ name, scale }) =>
    scale ? [[name, scale.units]] : [],
  );
  return { ...layoutOf(state), nextUnits: { ...numbers, ...Object.fromEntries(scales) } };
}

function layoutOf(state: ModelState): Omit<ModelLayout, 'nextUnits'> {
  const units = groupBy(unitsOf(state), ({ name }) => applicationOf(name));
  return {
    cloudType: state.model.cloudType,
    capabilities: describeCapabilities(state.model),
    applications: describeEach(state.applications, (application) => ({
      life: lifeOf(applicationRemoval(state, application.name)),
      constraints: application.constraints ?? '',
      base: application.base,
      units: units.get(application.name) ?? [],
      storage: application.storage.map(({ attributes: _, ...directive }) => directive),
      trust: application.trust === true,
      exposed: application.exposed ?? {},
    })),
    machines: describeEach(state.machines, (machine) => ({
      life: lifeOf(machineRemoval(state, machine)),
      constraints: machine.constraints ?? '',
      base: machine.base,
    })),
    relations: [...state.relations.values()]
      .filter((relation) => !isPeer(relation))
      .map((relation) => ({
        life: lifeOf(relationRemoval(state, relation)),
        provider: endName(relation.provider),
        requirer: endName(relation.requirer),
        consumer: relation.link?.side === 'offering',
      })),
    saas: describeEach(state.saas, (saas) => ({
      life: lifeOf(saasRemoval(state, saas)),
      terminated: saas.endedAt !== undefined,
      url: saasUrl(saas),
      offerUuid: saas.offer.uuid,
      endpoints: saas.offer.endpoints,
    })),
    offers: describeEach(state.offers, (offer) => ({
      life: lifeOf(offerRemoval(state, offer)),
      application: offer.application,
      endpoints: offer.endpoints.map(({ name }) => name),
    })),
  };
}

/** Unit orders are read before units, so a unit that is created in between is seen twice, and never missed. */
function unitsOf(state: ModelState): ApplicationLayout['units'] {
  const made = [...state.units.values()]
    .filter((unit) => unit.principal === undefined && !unitRemoval(state, unit))
    .map(({ name, machine }) => ({ name, machine }));
  const ordered = [...state.orders.values()].flatMap(({ application, next, count, placements }) =>
    unitNames(application, { first: next, count }).map((name, index) => ({
      name,
      machine: placements[index],
    })),
  );
  const scaled = [...state.applications.values()].flatMap(({ name, scale }) =>
    unitNames(name, { first: 0, count: scale?.units ?? 0 }).map((unit) => ({ name: unit })),
  );
  const madeNames = new Set(made.map(({ name }) => name));
  return [
    ...made,
    ...ordered.filter(({ name }) => !state.units.has(name)),
    ...scaled.filter(({ name }) => !madeNames.has(name)),
  ].sort((left, right) => compareNames(left.name, right.name));
}

function describeEach<Value, Shown>(
  records: Map<string, Value>,
  describe: (record: Value) => Shown,
): Record<string, Shown> {
  return Object.fromEntries([...records].map(([id, record]) => [id, describe(record)]));
}

function lifeOf(removal: Removal | undefined): 'alive' | 'dying' {
  return removal ? 'dying' : 'alive';
}
