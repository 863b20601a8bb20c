import type { ApplicationLayout } from '../../shared/contract/api/schemas/layout.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { groupBy, own } from '../../shared/contract/lists.ts';
import { counted } from '../../shared/contract/text/words.ts';
import type { Bundle, BundleApplication } from './bundle.ts';
import type { Facts, ModelView } from './facts.ts';
import type { Findings } from './findings.ts';
import type { MachineMap } from './machine-map.ts';
import { type Place, placeUnits } from './places.ts';
import { changedAnnotations } from './plan-application.ts';
import type { Plan, Step } from './step.ts';

type Units = ApplicationLayout['units'];

/** Adds the units that are missing, each application's in the order of its `to`. */
export function planUnits(
  bundle: Bundle,
  facts: Facts,
  map: MachineMap | undefined,
  findings: Findings,
): Plan {
  const { model } = facts;
  const places = placeUnits(bundle, findings);
  const machines = findMachines(bundle, places, model, map, findings);
  if (model.capabilities.enrolledHosts) assignHosts(bundle, places, model, machines, findings);
  const users = groupBy([...places.values()].flat(), (place) => place);
  /** The base of each place that has its machine by now. */
  const bases = new Map([...machines].map(([place, id]) => [place, model.machines[id]?.base]));
  const steps: Step[] = [];
  for (const [name, wanted] of places) {
    const application = bundle.applications.get(name) as BundleApplication;
    const units = own(model.applications, name)?.units ?? [];
    const base = facts.charms.get(name)?.base;
    if (units.length > wanted.length) {
      const cause = `the model has ${counted(units.length, 'unit')}, and deploying removes none`;
      findings.warn(application.units.at, cause);
    }
    for (const place of unfilled(wanted, units, machines)) {
      const declared = bundle.machines.get(place);
      const last = steps.at(-1);
      const machineBase = bases.has(place) ? bases.get(place) : (declared?.base?.value ?? base);
      if (base !== undefined && machineBase !== undefined && base !== machineBase) {
        const at = application.base?.at ?? application.at;
        findings.unlessForced(
          at,
          `"${name}" has the base ${base}, and its machine ${machineBase}`,
          'places it there',
        );
      }
      if (bases.has(place)) {
        steps.push({ kind: 'place-unit', application: name, place });
      } else if (declared || users.get(place)?.length !== 1) {
        const newMachine = declared
          ? { constraints: declared.constraints?.value ?? '', base: machineBase }
          : {};
        steps.push({ kind: 'place-unit', application: name, place, newMachine });
        bases.set(place, machineBase);
      } else if (last?.kind === 'add-units' && last.application === name) {
        last.count++;
      } else {
        steps.push({ kind: 'add-units', application: name, count: 1 });
      }
    }
  }
  for (const [place, { at, annotations }] of bundle.machines) {
    if ((users.get(place)?.length ?? 0) > LIMITS.unitsPerMachine) {
      findings.fault(at, `a machine has at most ${LIMITS.unitsPerMachine} units`);
    }
    const values = changedAnnotations(annotations, own(model.annotations.machine, machines.get(place) ?? ''));
    if (values && bases.has(place)) steps.push({ kind: 'annotate-machine', place, values });
  }
  return { steps, machines };
}

/** The manual cloud cannot make machines, so each place that lacks one takes an enrolled host with no units. */
function assignHosts(
  bundle: Bundle,
  places: Map<string, Place[]>,
  model: ModelView,
  machines: Map<Place, string>,
  findings: Findings,
): void {
  const used = Object.values(model.applications).flatMap(({ units }) => units.map(({ machine }) => machine));
  const taken = new Set([...used, ...machines.values()]);
  const spare = Object.keys(model.machines).filter(
    (id) => model.machines[id]?.life === 'alive' && !taken.has(id),
  );
  for (const [name, wanted] of places) {
    for (const place of unfilled(wanted, own(model.applications, name)?.units ?? [], machines)) {
      const host = machines.get(place) ?? spare.shift();
      const at = bundle.applications.get(name)?.units.at;
      if (host !== undefined) machines.set(place, host);
      else findings.fault(at, 'no empty host is left for it; enrol one with "wisp add-machine ssh:HOST"');
    }
  }
}

function chosenMachines(
  bundle: Bundle,
  model: ModelView,
  map: MachineMap | undefined,
  findings: Findings,
): Map<Place, string> {
  const chosen = new Map<Place, string>();
  const isAlive = (id: string): boolean => model.machines[id]?.life === 'alive';
  const taken = new Set(map?.pairs.values());
  for (const id of map?.existing ? bundle.machines.keys() : []) {
    if (isAlive(id) && !taken.has(id)) chosen.set(id, id);
  }
  for (const [place, id] of map?.pairs ?? []) {
    if (!bundle.machines.has(place))
      findings.fault(undefined, `--map-machines: the bundle has no machine ${place}`);
    else if (!isAlive(id)) findings.fault(undefined, `--map-machines: the model has no live machine ${id}`);
    else chosen.set(place, id);
  }
  return chosen;
}

/**
 * The model keeps no record of a bundle, but units are added in order, so an application's nth unit shows where
 * its nth place is. An application that has lost a unit may be out of step, so it is consulted last.
 */
export function findMachines(
  bundle: Bundle,
  places: Map<string, Place[]>,
  model: ModelView,
  map: MachineMap | undefined,
  findings: Findings,
): Map<Place, string> {
  const machines = chosenMachines(bundle, model, map, findings);
  const taken = new Set(machines.values());
  const witnesses = [...places]
    .map(([name, wanted]) => ({ wanted, units: own(model.applications, name)?.units ?? [] }))
    .sort((left, right) => gapsIn(left.units) - gapsIn(right.units));
  for (const { wanted, units } of witnesses) {
    for (const [index, { machine }] of units.entries()) {
      const place = wanted[index];
      if (place === undefined || machine === undefined || machines.has(place) || taken.has(machine)) continue;
      machines.set(place, machine);
      taken.add(machine);
    }
  }
  return machines;
}

/** How many unit numbers below the newest have no unit. */
function gapsIn(units: Units): number {
  return Number(units.at(-1)?.name.split('/')[1] ?? -1) + 1 - units.length;
}

/** The places that still need a unit. A unit that is somewhere else stands in for the first such place. */
function unfilled(wanted: Place[], units: Units, machines: Map<Place, string>): Place[] {
  const unmatched = groupBy(units, ({ machine }) => machine ?? '');
  const empty = wanted.filter(
    (place) => !machines.has(place) || !unmatched.get(machines.get(place) ?? '')?.pop(),
  );
  return empty.slice(units.length - (wanted.length - empty.length));
}
