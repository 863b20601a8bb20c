import { hasPods } from '../../clouds/registry.ts';
import type { Output, Parsed } from '../../contract/api/routes/index.ts';
import { WispError } from '../../contract/errors.ts';
import { LIMITS } from '../../contract/limits.ts';
import { applicationOf, numberOf, type UnitRange } from '../../contract/names.ts';
import { counted } from '../../contract/text/words.ts';
import type { Change } from '../../kernel/change.ts';
import { MAX_WRITES } from '../../kernel/store/store.ts';
import {
  type Application,
  applications,
  requireLiveApplication,
  type Scale,
} from '../../records/entities/application.ts';
import { recordEvent } from '../../records/entities/event.ts';
import type { Model } from '../../records/entities/model.ts';
import { type Removal, strongest } from '../../records/entities/removal.ts';
import { saveUnit, type Unit, units } from '../../records/entities/unit.ts';
import type { User } from '../../records/entities/user.ts';
import { loadModelState } from '../../records/state/state.ts';
import { podOption } from '../models/pod-options.ts';
import { checkFitsPods, refuseMachines, refuseStorageChange } from '../pods/refusals.ts';
import { effectsOf, summarize } from '../teardown/effects.ts';
import { checkForceFlags } from '../teardown/flags.ts';
import { newRemoval } from '../teardown/request.ts';

/** The items of a transaction that are kept for records other than units. */
const ITEMS_RESERVED = 8;
/** A dying unit keeps only this many of the latest request ids, so that repeats do not grow its record. */
const REQUESTS_FOLLOWED = 20;

export interface UnitRequest {
  count: number;
  /** The number that the caller expects the first new unit to get. */
  first?: number | undefined;
  to: string[];
  attachStorage: string[];
}

/** What `deploy` and `add-unit` do on Kubernetes. */
export function growScale(
  change: Change,
  model: Model,
  application: Application,
  request: UnitRequest,
): UnitRange {
  checkFitsPods(model, application);
  if (request.to.length > 0) refuseMachines(model);
  if (request.attachStorage.length > 0) refuseStorageChange(model);
  const first = application.scale?.units ?? 0;
  setScale(change, model, application, first + request.count);
  return { first, count: request.count };
}

/** A dry run makes the same change, and its caller does not commit it. */
export async function scaleApplication(
  change: Change,
  model: Model,
  user: User,
  request: Parsed<'scaleApplication'>,
): Promise<Output<'scaleApplication'>> {
  checkForceFlags(request);
  if (!hasPods(model)) {
    const hint = 'Use "wisp add-unit", or name the units to "wisp remove-unit".';
    throw new WispError(
      'refused',
      `model "${model.name}" is not on Kubernetes, so nothing in it has a scale`,
      hint,
    );
  }
  const application = await requireLiveApplication(change, model, request.application);
  const { name } = application;
  const previous = application.scale?.units ?? 0;
  const wanted = 'to' in request.scale ? request.scale.to : previous + request.scale.by;
  if (wanted < 0) throw new WispError('refused', `"${name}" has only ${counted(previous, 'unit')}`);
  const scale = setScale(change, model, application, wanted);
  const state = await loadModelState(change.context.store, model);
  // Includes units that an earlier scale-down is still removing, so that this request forces and waits for them too.
  const surplus = [...state.units.values()].filter(
    (unit) => applicationOf(unit.name) === name && numberOf(unit.name) >= wanted,
  );
  const below = Math.max(previous, ...surplus.map((unit) => numberOf(unit.name) + 1));
  if (wanted > previous || below <= wanted) return { previous, scale: wanted, plan: summarize([]) };

  const entity = { kind: 'application', id: name } as const;
  const removal: Removal = {
    ...newRemoval(change, model, user, entity, request, [request.destroyStorage && '--destroy-storage']),
    ...(request.destroyStorage && { storage: 'destroy' }),
  };
  const message = `asked to scale it from ${previous} to ${counted(wanted, 'unit')}`;
  recordEvent(change, model, removal, { type: 'removal-requested', entity, message });
  scale.surplus = { below, removal };
  await doomSurplus(change, model, application);

  for (const unit of surplus) unit.removal = removalOf(unit, removal);
  const [id = ''] = removal.requests;
  return {
    previous,
    scale: wanted,
    removal: request.dryRun ? undefined : id,
    plan: summarize(effectsOf(state, id)),
  };
}

/** Gives the removal to as many surplus units as fit, highest first, so that living units keep the lowest ordinals. */
export async function doomSurplus(change: Change, model: Model, application: Application): Promise<void> {
  const { name, scale } = application;
  if (!scale?.surplus) return;
  const { below, removal } = scale.surplus;
  const from = Math.max(scale.units, below - (MAX_WRITES - ITEMS_RESERVED));
  const keys = Array.from({ length: below - from }, (_, index) =>
    units.key(model.uuid, `${name}/${from + index}`),
  );
  await change.prefetch(keys);
  for (const key of keys) {
    const unit = await change.get(key);
    if (unit) saveUnit(change, model.uuid, { ...unit, removal: removalOf(unit, removal) });
  }
  scale.surplus = from > scale.units ? { below: from, removal } : undefined;
  change.put(applications.key(model.uuid, name), application);
  change.markDue({ kind: 'removal', model: model.uuid });
}

/** A dying unit keeps its storage choice. Otherwise its data's fate would depend on how fast the unit went. */
function removalOf(unit: Unit, asked: Removal): Removal {
  if (!unit.removal) return asked;
  const flags = asked.flags.filter((flag) => flag !== '--destroy-storage');
  const joined = strongest({ ...asked, flags, storage: undefined }, unit.removal);
  return { ...joined, requests: joined.requests.slice(0, REQUESTS_FOLLOWED) };
}

function setScale(change: Change, model: Model, application: Application, count: number): Scale {
  const { name } = application;
  if (count > LIMITS.podsPerApplication)
    throw new WispError(
      'too-large',
      `an application on Kubernetes has at most ${LIMITS.podsPerApplication} units`,
    );
  if (application.scale?.surplus)
    throw new WispError('busy', `"${name}" is still being scaled down`, 'Try again shortly.');
  const storageClass = application.scale?.storageClass ?? podOption(model, 'workload-storage');
  application.scale = { units: count, since: change.now, storageClass };
  change.put(applications.key(model.uuid, name), application);
  change.markDue({ kind: 'scale', model: model.uuid, id: name });
  return application.scale;
}
