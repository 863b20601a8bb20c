import type { Output, Parsed } from '../../contract/api/routes/index.ts';
import type { RemovalTarget } from '../../contract/api/routes/teardown.ts';
import type { Entity, RootCauses } from '../../contract/api/schemas/removal.ts';
import { PASSING_REASONS } from '../../contract/health/removal-text.ts';
import type { Change } from '../../kernel/change.ts';
import { recordEvent } from '../../records/entities/event.ts';
import type { Model } from '../../records/entities/model.ts';
import { CLOUD_GRACE, type Removal } from '../../records/entities/removal.ts';
import { requireUnit } from '../../records/entities/unit.ts';
import type { User } from '../../records/entities/user.ts';
import { type Observation, observeModel } from '../../records/state/state.ts';
import { modelDuration } from '../models/config.ts';
import { refuseStorageChange } from '../pods/refusals.ts';
import { refuseIfTransient, requireStorage, startDetaching } from '../storage/attachments.ts';
import { Blockers } from './blockers.ts';
import { effectsOf, summarize } from './effects.ts';
import { checkForceFlags, type ForceFlags, typedFlags } from './flags.ts';
import { doomTarget, findRelation, guardAgainstNewConsumers } from './targets.ts';

/** The reply is stored under its idempotency key, so it must stay small. */
const FAULTS_NAMED = 5;

/** A dry run makes the same change, and its caller does not commit it. */
export async function requestRemoval(
  change: Change,
  model: Model,
  user: User,
  request: Parsed<'remove'>,
): Promise<Output<'remove'>> {
  checkForceFlags(request);
  const { target } = request;
  await guardAgainstNewConsumers(change, model, target);
  const seen = await observeModel(change.context, model);
  const { state } = seen;
  const entity = {
    kind: target.kind,
    id: target.kind === 'relation' ? findRelation(state, target.id) : target.id,
  };
  const asked = {
    ...newRemoval(change, model, user, entity, request, targetFlags(target)),
    ...choicesOf(target),
  };
  const removal = await doomTarget(change, seen, asked);
  recordEvent(change, model, asked, {
    type: 'removal-requested',
    entity,
    message: `asked to remove the ${entity.kind}`,
  });
  change.markDue({ kind: 'removal', model: model.uuid });
  const [id = ''] = removal.requests;
  const effects = effectsOf(state, id);
  return {
    entity,
    removal: request.dryRun ? undefined : id,
    plan: summarize(effects),
    blockedBy: faultsInTheWay(
      seen,
      removal,
      effects.map((effect) => effect.entity),
    ),
  };
}

export async function requestDetachment(
  change: Change,
  model: Model,
  user: User,
  { storage: id, ...flags }: Parsed<'detachStorage'>,
): Promise<Output<'detachStorage'>> {
  checkForceFlags(flags);
  refuseStorageChange(model);
  const removal = newRemoval(change, model, user, { kind: 'storage', id }, flags, []);
  const event = {
    type: 'removal-requested',
    entity: removal.target,
    message: 'asked to detach the storage',
  } as const;
  recordEvent(change, model, removal, event);
  const storage = await requireStorage(change, model, id);
  refuseIfTransient(model, storage, 'detached');
  const unit = await startDetaching(change, model, storage, {
    ...removal,
    requests: [],
  });
  const seen = await observeModel(change.context, model);
  seen.state.units.set(unit, await requireUnit(change, model, unit));
  return { unit, blockedBy: faultsInTheWay(seen, removal, [removal.target]) };
}

function faultsInTheWay(seen: Observation, removal: Removal, entities: Entity[]): RootCauses | undefined {
  if (removal.forceAt !== undefined) return undefined;
  const faults = new Blockers(seen)
    .rootCauses(entities)
    .blockers.filter(({ reason }) => !PASSING_REASONS.includes(reason));
  if (faults.length === 0) return undefined;
  return { blockers: faults.slice(0, FAULTS_NAMED), omitted: Math.max(0, faults.length - FAULTS_NAMED) };
}

export function newRemoval(
  change: Change,
  model: Model,
  user: User,
  target: Entity,
  flags: ForceFlags,
  otherFlags: (string | false)[],
): Removal {
  const { now, context } = change;
  const forceAt = now + (flags.noWait ? 0 : modelDuration(model, context.settings, 'force-grace'));
  return {
    requests: [context.newId()],
    target,
    since: now,
    user: user.name,
    flags: typedFlags(flags, otherFlags),
    ...(flags.force && { forceAt, abandonAt: forceAt + CLOUD_GRACE }),
  };
}

function targetFlags(target: RemovalTarget): (string | false)[] {
  return [
    'destroyStorage' in target && target.destroyStorage && '--destroy-storage',
    'keepInstance' in target && target.keepInstance && '--keep-instance',
    'choice' in target && target.choice === 'release' && '--no-destroy',
  ];
}

function choicesOf(target: RemovalTarget): Pick<Removal, 'storage' | 'keepInstance'> {
  if (target.kind === 'storage') return { storage: target.choice };
  if (target.kind === 'machine') return target.keepInstance ? { keepInstance: true } : {};
  return 'destroyStorage' in target && target.destroyStorage ? { storage: 'destroy' } : {};
}
