import type { UnitGroup } from '../api/routes/charm.ts';
import { groupBy } from '../collections.ts';
import { lostSince } from '../machine/machine.ts';
import type { Observation } from '../model/state.ts';
import { applicationOf } from '../names.ts';
import { unitRemoval } from '../teardown/lineage.ts';
import { compareNames } from '../text/order.ts';
import type { Unit } from '../unit/unit.ts';
import { isBehind, keepsEarlierCharm } from '../unit/upgrade.ts';
import type { Application } from './application.ts';

/** The answer is stored with its request, and so must stay small. */
const UNITS_NAMED = 20;

/** The units that will not simply follow the application, as a refresh has just left it. */
export function exceptionalUnits(seen: Observation, application: Application): UnitGroup[] {
  const found = [...seen.state.units.values()].flatMap((unit) => {
    const outcome = applicationOf(unit.name) === application.name && outcomeFor(seen, application, unit);
    return outcome ? [{ outcome, name: unit.name }] : [];
  });
  return [...groupBy(found, ({ outcome }) => outcome)].map(([outcome, group]) => ({
    outcome,
    count: group.length,
    units: group
      .map(({ name }) => name)
      .sort(compareNames)
      .slice(0, UNITS_NAMED),
  }));
}

function outcomeFor(seen: Observation, application: Application, unit: Unit): string | undefined {
  if (!isBehind(application, unit)) return unit.failure && 'still-in-error';
  if (keepsEarlierCharm(application, unit)) return 'held-by-error';
  if (!unit.failure && unitRemoval(seen.state, unit)) return 'dying';
  if (lostSince(seen, unit.machine) !== undefined) return 'agent-lost';
  return unit.failure && 'forced';
}
