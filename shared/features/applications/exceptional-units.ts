import type { UnitGroup } from '../../contract/api/routes/charm.ts';
import { groupBy } from '../../contract/lists.ts';
import { applicationOf } from '../../contract/names.ts';
import { compareNames } from '../../contract/text/order.ts';
import type { Application } from '../../records/entities/application.ts';
import type { Unit } from '../../records/entities/unit.ts';
import { unitRemoval } from '../../records/state/lineage.ts';
import { lostSince } from '../../records/state/lookups.ts';
import type { Observation } from '../../records/state/state.ts';
import { isBehind, keepsEarlierCharm } from '../hooks/upgrade.ts';

/** The reply is stored under its idempotency key, so it must stay small. */
const UNITS_NAMED = 20;

/** The units that will not simply upgrade after a refresh, grouped by the reason. */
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
