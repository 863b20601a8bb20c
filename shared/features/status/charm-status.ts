import type { ApplicationStatus } from '../../contract/api/schemas/status.ts';
import { applicationOf } from '../../contract/names.ts';
import { type Application, charmUrl } from '../../records/entities/application.ts';
import type { Unit } from '../../records/entities/unit.ts';
import type { ModelState } from '../../records/state/state.ts';
import { charmOf } from '../../records/state/unit-charm.ts';
import { describeBase } from './cloud-status.ts';

type CharmStatus = Pick<
  ApplicationStatus,
  'charm' | 'base' | `charm-${'origin' | 'name' | 'rev' | 'channel'}`
>;

export function charmStatus({ charm, base }: Application): CharmStatus {
  const hub = charm.origin.source === 'charmhub' ? charm.origin : undefined;
  return {
    charm: hub?.name ?? charmUrl(charm),
    base: describeBase(base),
    'charm-origin': charm.origin.source,
    'charm-name': hub?.name ?? charm.name,
    'charm-rev': charm.revision,
    'charm-channel': hub?.channel,
  };
}

/** The charm that a unit runs, when that is no longer its application's. */
export function upgradingFrom(state: ModelState, unit: Unit): string | undefined {
  const application = state.applications.get(applicationOf(unit.name));
  return application && unit.charm.id !== application.charm.id
    ? charmUrl(charmOf(application, unit))
    : undefined;
}
