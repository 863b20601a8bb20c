// How a unit follows its application to a new charm or new charm resources.

import { applicationOf } from '../../contract/names.ts';
import type { Change } from '../../kernel/change.ts';
import { type Application, applications, readDescription } from '../../records/entities/application.ts';
import { models } from '../../records/entities/model.ts';
import { saveUnit, type Unit } from '../../records/entities/unit.ts';
import { unitRemoval } from '../../records/state/lineage.ts';
import type { ModelState } from '../../records/state/state.ts';
import { charmOf, readUnitCharm } from '../../records/state/unit-charm.ts';
import { followProfiles } from '../provisioning/profiles.ts';
import { provideStorage } from '../storage/attachments.ts';
import { addedStorage } from '../storage/directives.ts';
import { owedChanged } from './teardown-hooks.ts';

export function isBehind(application: Application, unit: Unit): boolean {
  return unit.charm.version !== application.charmVersion;
}

/** Whether a unit in error keeps its old charm and charm resources until it is resolved, or a refresh forces it. */
export function keepsEarlierCharm(application: Application, unit: Unit): boolean {
  return isBehind(application, unit) && unit.failure !== undefined && !application.forceUnits;
}

/** Whether the unit has yet to finish an upgrade. Scripts wait for `idle`, so it must not show that meanwhile. */
export function isUpgrading(state: ModelState, unit: Unit): boolean {
  const application = state.applications.get(applicationOf(unit.name));
  return (
    unit.upgrading || unit.seenConfig === 0 || (application !== undefined && isBehind(application, unit))
  );
}

/** Whether an agent that has the charm with this hash must first fetch another. */
export function lacksCharm(state: ModelState, unit: Unit, sha256: string | undefined): boolean {
  const application = state.applications.get(applicationOf(unit.name));
  return sha256 !== undefined && application !== undefined && charmOf(application, unit).sha256 !== sha256;
}

/**
 * Gives a unit that is running no hook its application's charm, and says whether it did. From then on no hook
 * begins until the agent has that charm on its disk.
 */
export async function adoptCharm(change: Change, state: ModelState, unit: Unit): Promise<boolean> {
  const application = state.applications.get(applicationOf(unit.name));
  if (!application || !isBehind(application, unit)) return false;
  const dying = unitRemoval(state, unit) !== undefined;
  // A hook that has failed, or that must follow another, is run by the charm that it was meant for.
  const owes = Object.entries(unit.relations).some(([id, each]) => owedChanged(Number(id), each).length > 0);
  if (unit.failure ? !application.forceUnits : dying || owes) return false;

  const { model } = state;
  // Without this guard, a refresh could replace this charm, and its archive be deleted as unused, before the commit.
  change.guard(applications.key(model.uuid, application.name));
  if (!dying) await provideNewStorage(change, state, application, unit);
  unit.charm = { id: application.charm.id, version: application.charmVersion };
  unit.upgrading = unit.phase !== 'new' || unit.wasInstalled;
  if (unit.failure) unit.failure = { ...unit.failure, resolved: true, attempts: 0, retryAt: change.now };
  saveUnit(change, model.uuid, unit);
  followProfiles(change, model, state.machines.get(unit.machine));
  return true;
}

/** An agent that cannot install a unit's charm asks for no hook, so its poll must give the unit a refreshed charm. */
export async function adoptCharmIfStuck(change: Change, state: ModelState, unit: Unit): Promise<void> {
  // Only one unit adopts in a commit. The machine's other units have their turn at the next poll.
  if (unit.fault && !unit.run && change.size === 0) await adoptCharm(change, state, unit);
}

async function provideNewStorage(
  change: Change,
  { model }: ModelState,
  application: Application,
  unit: Unit,
): Promise<void> {
  if (unit.charm.id === application.charm.id) return;
  const [{ description: previous }, next] = await Promise.all([
    readUnitCharm(change, model, unit),
    readDescription(change, model, application.name),
  ]);
  change.guard(models.key(model.uuid));
  await provideStorage(
    change,
    model,
    unit,
    addedStorage(application.storage, previous.storage, next.storage),
  );
}
