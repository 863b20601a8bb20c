// Where a cloud has profiles, this keeps on each machine those of its units' charms.

import { isDeepStrictEqual } from 'node:util';
import { type CharmProfile, NotReady } from '../../clouds/cloud.ts';
import { can } from '../../clouds/registry.ts';
import { applicationOf } from '../../contract/names.ts';
import { Change } from '../../kernel/change.ts';
import { retryDelay } from '../../kernel/retries.ts';
import { applications, descriptions, retiredDescriptions } from '../../records/entities/application.ts';
import { type Machine, machines } from '../../records/entities/machine.ts';
import type { Model } from '../../records/entities/model.ts';
import {
  FRESH_TRIES,
  type Profiles,
  type ReadyResource,
  type Resource,
} from '../../records/entities/resource.ts';
import { type Unit, units } from '../../records/entities/unit.ts';
import { unitRemoval } from '../../records/state/lineage.ts';
import { resourceOfMachine } from '../../records/state/lookups.ts';
import type { ModelState } from '../../records/state/state.ts';
import { charmOf } from '../../records/state/unit-charm.ts';
import { openCloud } from '../cloud-access/open.ts';
import type { WorkerContext } from '../context.ts';
import { amendIfReady, reportFailure } from './attempt.ts';

type UnitProfile = CharmProfile & { unit: string; charm: string };

/** Call this in any change that gives a machine a unit, takes one from it, or gives one another charm. */
export function followProfiles(change: Change, model: Model, machine: Machine | undefined): void {
  if (machine && can(model, 'profiles'))
    change.markDue({ kind: 'resource', model: model.uuid, id: machine.resource });
}

export function takesProfiles(resource: Resource): boolean {
  return resource.kind === 'machine' && can(resource, 'profiles');
}

/** Whether the unit's install or upgrade must wait for its machine to get its charm's profile, or lose the last one's. */
export function awaitsProfile(state: ModelState, unit: Unit): boolean {
  const application = state.applications.get(applicationOf(unit.name));
  const machine = resourceOfMachine(state, unit.machine);
  if (!application || machine?.state !== 'ready' || !takesProfiles(machine)) return false;
  if (unit.run || unitRemoval(state, unit) || (unit.phase !== 'new' && !unit.upgrading)) return false;
  const { id, hasProfile } = charmOf(application, unit);
  return machine.profiles?.applied[unit.name] !== (hasProfile && id);
}

/** In the order in which the units came, so that a later one's settings win. */
export async function wantedProfiles(change: Change, { modelUuid, owner }: Resource): Promise<UnitProfile[]> {
  const names = (await change.get(machines.key(modelUuid, owner.id)))?.units ?? [];
  return (await Promise.all(names.map((name) => profileOf(change, modelUuid, name)))).flat();
}

export async function reconcileProfiles(
  context: WorkerContext,
  machine: ReadyResource,
): Promise<number | undefined> {
  const wanted = await wantedProfiles(new Change(context), machine);
  const applied = Object.fromEntries(wanted.map(({ unit, charm }) => [unit, charm]));
  if (isDeepStrictEqual(machine.profiles, { applied })) return undefined;
  // The intent is stored first. Otherwise, a profile that was applied just before a crash could stay unnoticed.
  const changing: Profiles = { applied: machine.profiles?.applied ?? {}, isChanging: true };
  if (!machine.profiles?.isChanging) await amendIfReady(context, machine, { profiles: changing });
  try {
    await (await openCloud(context, machine, 'profiles')).setProfiles(machine, wanted);
  } catch (error) {
    const attempts = machine.attempts + 1;
    const cause =
      error instanceof NotReady ? undefined : reportFailure(context, machine, 'set the profiles of', error);
    await amendIfReady(context, machine, {
      attempts,
      lastError: cause && `cannot apply its charms' LXD profiles: ${cause}`,
    });
    return context.now() + retryDelay(attempts);
  }
  await amendIfReady(context, machine, { ...FRESH_TRIES, profiles: { applied } });
  return undefined;
}

async function profileOf(change: Change, model: string, name: string): Promise<UnitProfile[]> {
  const [unit, application] = await Promise.all([
    change.get(units.key(model, name)),
    change.get(applications.key(model, applicationOf(name))),
  ]);
  if (!unit || !application) return [];
  // A unit that has run no hook takes its application's charm first, so a refresh can mend a machine that failed to start.
  const charm = unit.run || unit.lastRun || unit.failure ? charmOf(application, unit) : application.charm;
  if (!charm.hasProfile) return [];
  const key =
    charm === application.charm
      ? descriptions.key(model, application.name)
      : retiredDescriptions.key(model, charm.id);
  const content = (await change.get(key))?.lxdProfile;
  return content ? [{ unit: name, charm: charm.id, application: application.name, content }] : [];
}
