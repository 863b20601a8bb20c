import { counted, listed } from '../../contract/text/words.ts';
import type { Change } from '../../kernel/change.ts';
import { recordEnd, recordEvent } from '../../records/entities/event.ts';
import { type Hook, isAboutRelation, isAboutStorage } from '../../records/entities/hook.ts';
import { machines } from '../../records/entities/machine.ts';
import { discardData, isForcedWhole, type Model } from '../../records/entities/model.ts';
import { isForced, type Removal, strongest } from '../../records/entities/removal.ts';
import { isPersistent, storages } from '../../records/entities/storage.ts';
import {
  charmStates,
  earlierHistories,
  histories,
  openHook,
  saveUnit,
  type Unit,
  units,
} from '../../records/entities/unit.ts';
import { closeHook } from '../hooks/outcome.ts';
import { detachingHooks, leavingHooks, outstandingHooks, teardownHooks } from '../hooks/teardown-hooks.ts';
import { holdsKeptStorage } from '../hosts/kept-storage.ts';
import { resign } from '../leadership/leadership.ts';
import { followStorage } from '../provisioning/attachment.ts';
import { markFirewallsDue } from '../provisioning/firewalls-due.ts';
import { followProfiles } from '../provisioning/profiles.ts';
import { withdraw } from '../relations/bags.ts';
import { releaseSecrets, unitHolder } from '../secrets/holder-records.ts';
import { owesHooks, owesRelationHooks, owesStorageHooks } from './plan.ts';

// The steps that remove units. A unit may have started a hook since the plan was made, so each step checks again.

interface UnitStep {
  change: Change;
  model: Model;
  unit: Unit;
  removal: Removal;
}

export function doomSubordinate({ change, model, unit, removal }: UnitStep): void {
  unit.removal = strongest(unit.removal, removal);
  saveUnit(change, model.uuid, unit);
}

/** For a forced removal: records the unit's remaining hooks as skipped, and leaves the unit as if they had run. */
export async function skipHooks(step: UnitStep): Promise<void> {
  const { change, model, unit } = step;
  recordSkipped(step, outstandingHooks(unit, teardownHooks));
  await resign(change, model.uuid, unit);
  await withdrawEverywhere(step);
  for (const attachment of Object.values(unit.storage)) attachment.attached = false;
  unit.relations = {};
  unit.phase = 'removed';
  closeHook(change, model.uuid, unit);
}

export function leaveRelation(step: UnitStep, relation: number): void {
  const { change, model, unit, removal } = step;
  if (owesRelationHooks(unit, relation)) {
    if (!isForced(removal, change.now)) return;
    skipSome(step, isAboutRelation(openHook(unit), relation), ({ relations: { [relation]: progress } }) =>
      progress ? leavingHooks(relation, progress) : [],
    );
  }
  delete unit.relations[relation];
  saveUnit(change, model.uuid, unit);
}

/**
 * Detaches storage. If the removal says to destroy or release it, or it is not persistent, its own removal starts
 * here. Otherwise it stays in the model.
 */
export async function detach(step: UnitStep, id: string): Promise<void> {
  const { change, model, unit, removal } = step;
  const attachment = unit.storage[id];
  // Another worker may have detached the storage, and it may have been attached again since.
  if (!attachment || (removal.target.kind === 'storage' && !attachment.detaching)) return;
  if (owesStorageHooks(unit, id)) {
    if (!isForced(removal, change.now)) return;
    skipSome(step, isAboutStorage(openHook(unit), id), (later) => detachingHooks(later, id));
  }
  delete unit.storage[id];
  saveUnit(change, model.uuid, unit);
  const storage = await change.get(storages.key(model.uuid, id));
  if (!storage) return;
  followStorage(change, model, storage);
  change.put(storages.key(model.uuid, id), {
    ...storage,
    unit: undefined,
    since: change.now,
    removal: strongest(storage.removal, removal.storage || !isPersistent(storage) ? removal : undefined),
  });
}

/** As in Juju, a machine that is left with no units is removed too. It inherits the unit's removal and force. */
export async function deleteUnit(step: UnitStep): Promise<void> {
  const { change, model, unit, removal } = step;
  if (owesHooks(unit) || unit.subordinates.length > 0 || Object.keys(unit.storage).length > 0) return;
  await withdrawEverywhere(step);
  await resign(change, model.uuid, unit);
  change.delete(units.key(model.uuid, unit.name));
  if (unit.ports) markFirewallsDue(change, model);
  const data = [histories, earlierHistories, charmStates].map((each) => each.key(model.uuid, unit.name));
  discardData(change, model, data);
  await releaseSecrets(change, model.uuid, unitHolder(unit));
  recordEnd(change, model, removal, { kind: 'unit', id: unit.name });

  const principal = unit.principal && (await change.get(units.key(model.uuid, unit.principal)));
  if (principal) {
    principal.subordinates = principal.subordinates.filter((name) => name !== unit.name);
    saveUnit(change, model.uuid, principal);
  }
  const machine = await change.get(machines.key(model.uuid, unit.machine));
  if (!machine) return;
  machine.units = machine.units.filter((name) => name !== unit.name);
  if (
    machine.units.length === 0 &&
    (machine.removal || !(await holdsKeptStorage(change, model.uuid, machine)))
  ) {
    machine.removal = strongest(machine.removal, removal);
  }
  change.put(machines.key(model.uuid, machine.id), machine);
  if (!machine.removal && !model.destruction) followProfiles(change, model, machine);
}

async function withdrawEverywhere({ change, model, unit }: UnitStep): Promise<void> {
  // In a forced destroy no counterpart will run a hook, and each relation is deleted with all of its data.
  if (isForcedWhole(change, model)) return;
  for (const relation of Object.keys(unit.relations))
    await withdraw(change, model.uuid, unit, Number(relation));
}

/** Skips the hooks about one relation or storage instance, for a unit that stays. */
function skipSome(step: UnitStep, includesOpenHook: boolean, hooksOf: (unit: Unit) => Hook[]): void {
  const { change, model, unit } = step;
  const concerned = includesOpenHook ? unit : { ...unit, run: undefined, failure: undefined };
  recordSkipped(step, outstandingHooks(concerned, hooksOf));
  if (includesOpenHook) closeHook(change, model.uuid, unit);
}

function recordSkipped({ change, model, unit, removal }: UnitStep, skippedHooks: string[]): void {
  if (skippedHooks.length === 0) return;
  recordEvent(change, model, removal, {
    type: 'hooks-skipped',
    entity: { kind: 'unit', id: unit.name },
    message: `force skipped ${counted(skippedHooks.length, 'hook')}: ${listed(skippedHooks, 10)}`,
    skippedHooks,
  });
}
