import { counted } from '../../shared/contract/text/words.ts';
import type { Bundle, BundleApplication } from './bundle.ts';
import type { Findings, Located } from './findings.ts';
import type { Placement } from './placement.ts';

/**
 * A machine that the bundle needs: the id of one under `machines`, or `web/2` for the one that the third unit of
 * web gets to itself. Units with the same place share a machine.
 */
export type Place = string;

/** Gives the place of each unit. An application comes after those that it is placed beside. */
export function placeUnits(bundle: Bundle, findings: Findings): Map<string, Place[]> {
  const places = new Map<string, Place[]>();
  const started = new Set<string>();

  function placesOf(name: string, application: BundleApplication): Place[] | undefined {
    if (started.has(name)) return places.get(name);
    started.add(name);
    const following = new Map<string, number>();
    const found = placementsOf(application, findings).map((placement, index) => {
      return (placement && resolve(placement, following)) ?? `${name}/${index}`;
    });
    places.set(name, found);
    return found;
  }

  function resolve({ value, at }: Located<Placement>, following: Map<string, number>): Place | undefined {
    if (value.kind === 'new') return undefined;
    if (value.kind === 'machine') {
      if (bundle.machines.has(value.id)) return value.id;
      return findings.fault(at, `machine ${value.id} is not under "machines"`);
    }
    const other = bundle.applications.get(value.application);
    if (!other) return findings.fault(at, `application "${value.application}" is not in the bundle`);
    const theirs = placesOf(value.application, other);
    if (!theirs) return findings.fault(at, `placing it beside "${value.application}" makes a cycle`);
    if (value.unit !== undefined && value.unit >= theirs.length) {
      const cause = `"${value.application}" has ${counted(theirs.length, 'unit')}, so there is no unit ${value.unit}`;
      return findings.fault(at, cause);
    }
    const index = value.unit ?? following.get(value.application) ?? 0;
    following.set(value.application, index + 1);
    return theirs[index];
  }

  for (const [name, application] of bundle.applications) placesOf(name, application);
  return places;
}

/** Gives a placement for each unit. As in Juju's deployer, only a bare application name at the end is repeated. */
function placementsOf(
  { to, units }: BundleApplication,
  findings: Findings,
): (Located<Placement> | undefined)[] {
  const excess = to[units.value];
  if (excess)
    findings.fault(excess.at, `${counted(to.length, 'placement')} for ${counted(units.value, 'unit')}`);
  const last = to.at(-1);
  const rest = last?.value.kind === 'beside' && last.value.unit === undefined ? last : undefined;
  return Array.from({ length: units.value }, (_, index) => to[index] ?? rest);
}
