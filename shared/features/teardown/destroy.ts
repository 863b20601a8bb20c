import type { Output, Parsed } from '../../contract/api/routes/index.ts';
import type { StorageChoice } from '../../contract/api/schemas/removal.ts';
import { WispError } from '../../contract/errors.ts';
import { formatDuration } from '../../contract/text/duration.ts';
import { counted, listed } from '../../contract/text/words.ts';
import type { Change } from '../../kernel/change.ts';
import { recordEvent } from '../../records/entities/event.ts';
import { type Destruction, type Model, models } from '../../records/entities/model.ts';
import { type Removal, strongest } from '../../records/entities/removal.ts';
import { guardSequences } from '../../records/entities/sequences.ts';
import { isPersistent } from '../../records/entities/storage.ts';
import type { User } from '../../records/entities/user.ts';
import { locationOf } from '../../records/state/lookups.ts';
import { loadForPlanning, type ModelState } from '../../records/state/state.ts';
import { modelDuration } from '../models/config.ts';
import { effectsOf, storageChoiceFor, summarize } from './effects.ts';
import { checkForceFlags, typedFlags } from './flags.ts';

type Request = Parsed<'destroyModel'>;

const RELEASED_LISTED = 200;

const OUTCOMES = {
  started: 'asked to destroy the model',
  joined: 'joined the destroy under way',
  'took-over': 'took over the destroy under way',
};

/** Records the destroy; the state machine carries it out. */
export async function requestDestroy(
  change: Change,
  model: Model,
  user: User,
  request: Request,
): Promise<Output<'destroyModel'>> {
  checkForceFlags(request);
  if (request.timeoutMs === 0 && !request.force)
    throw new WispError('invalid-request', '--timeout 0 needs --force');
  await guardSequences(change, model.uuid, 'storage');
  const { state } = await loadForPlanning(change.context.store, model);
  checkStorageChoice(state, request.storage);

  const asked = askedFor(change, model, user, request);
  const { effect, removal, deadline } = combine(model.destruction, asked, request);
  const released = model.destruction?.released ?? releasedBy(state, request.storage);
  const destruction = { attempt: 0, attemptStartedAt: 0, ...model.destruction, removal, deadline, released };
  const plan = summarize(
    effectsOf({ ...state, model: { ...model, destruction } }, removal.requests[0] ?? ''),
  );
  if (!request.dryRun) {
    const event = { type: 'removal-requested', entity: removal.target, message: OUTCOMES[effect] } as const;
    recordEvent(change, model, asked.removal, event);
    if (effect !== 'joined')
      startAttempt(change, model, { ...destruction, correlationId: change.context.trace.id });
  }
  return { modelUuid: model.uuid, effect, plan };
}

/** Fences off the running execution, and has the supervisor replace it. */
export function startAttempt(change: Change, model: Model, destruction: Destruction): void {
  const attempt = destruction.attempt + 1;
  model.destruction = { ...destruction, attempt, attemptStartedAt: change.now, blockedAt: undefined };
  change.put(models.key(model.uuid), model);
  change.markDue({ kind: 'destroy', model: model.uuid });
}

/** When the model is removed whatever it still holds. Without force, that is never. */
export function forcedDeadline({ destruction }: Model): number {
  return destruction?.removal.forceAt === undefined ? Infinity : destruction.deadline;
}

export function isPastForcedDeadline(model: Model, now: number): boolean {
  return forcedDeadline(model) <= now;
}

interface Terms {
  removal: Removal;
  deadline: number;
}

function askedFor(change: Change, model: Model, user: User, request: Request): Terms {
  const { now, context } = change;
  // Force cannot be dropped, so a nearer deadline without it is still a forced one.
  const force = request.force || model.destruction?.removal.forceAt !== undefined;
  const timeout =
    request.timeoutMs ??
    modelDuration(model, context.settings, force ? 'force-destroy-timeout' : 'destroy-timeout');
  const grace = request.noWait
    ? 0
    : Math.min(modelDuration(model, context.settings, 'force-grace'), timeout / 2);
  const removal: Removal = {
    requests: model.destruction?.removal.requests ?? [context.newId()],
    target: { kind: 'model', id: model.name },
    since: now,
    user: user.name,
    flags: typedFlags(request, [
      request.timeoutMs !== undefined && `--timeout=${formatDuration(request.timeoutMs)}`,
      request.storage && `--${request.storage}-storage`,
    ]),
    storage: model.destruction ? model.destruction.removal.storage : request.storage,
    ...(force && { forceAt: now + Math.floor(grace), abandonAt: now + timeout }),
  };
  return { removal, deadline: now + timeout };
}

function combine(
  current: Destruction | undefined,
  asked: Terms,
  request: Request,
): Terms & { effect: keyof typeof OUTCOMES } {
  if (!current) return { ...asked, effect: 'started' };
  const removal = strongest(asked.removal, current.removal);
  // An attempt that has given up, or is about to, has no deadline to offer.
  if (current.removal.forceAt === undefined && current.deadline <= asked.removal.since) {
    return { removal, deadline: asked.deadline, effect: 'started' };
  }
  if (current.removal.forceAt === undefined && request.force) {
    return { removal, deadline: asked.deadline, effect: 'took-over' };
  }
  const nearer = request.timeoutMs !== undefined && asked.deadline < current.deadline;
  const sooner = request.noWait && removal.forceAt !== current.removal.forceAt;
  if (!nearer && !sooner) return { ...current, effect: 'joined' };
  const deadline = nearer ? asked.deadline : current.deadline;
  const abandonAt = removal.forceAt === undefined ? undefined : deadline;
  return { removal: { ...removal, abandonAt }, deadline, effect: 'took-over' };
}

function checkStorageChoice(state: ModelState, choice: StorageChoice | undefined): void {
  const { destruction } = state.model;
  const persistent = [...state.storage.values()].filter(isPersistent);
  const fates = persistent.map((storage) => storageChoiceFor(state, storage));
  const chosen = destruction && (destruction.removal.storage ?? fates.find((fate) => fate !== choice));
  if (chosen && choice && chosen !== choice) {
    const cause = `the destroy under way is to ${chosen} storage, and that cannot be changed`;
    throw new WispError('refused', cause, 'Repeat the command without a storage flag.');
  }
  const undecided = persistent.filter((storage) => !storageChoiceFor(state, storage));
  if (destruction || choice || undecided.length === 0) return;
  throw new WispError(
    'storage-choice-needed',
    `model "${state.model.name}" has persistent storage: ${counted(undecided.length, 'instance')} (${listed(undecided.map(({ id }) => id))})`,
    'Add --destroy-storage to delete its data, or --release-storage to keep it. Force does not choose for you.',
  );
}

function releasedBy(state: ModelState, choice: StorageChoice | undefined): Destruction['released'] {
  return [...state.storage.values()]
    .flatMap((storage) => {
      const location = locationOf(state, storage.id);
      return location && storageChoiceFor(state, storage, choice) === 'release'
        ? [{ storage: storage.id, location }]
        : [];
    })
    .slice(0, RELEASED_LISTED);
}
