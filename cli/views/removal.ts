import type {
  Destruction,
  Effect,
  Entity,
  Leftover,
  RemovalPlan,
} from '../../shared/contract/api/schemas/removal.ts';
import {
  countRemaining,
  describeEntity,
  describeResource,
  PHASES,
} from '../../shared/contract/health/removal-text.ts';
import { counted } from '../../shared/contract/text/words.ts';
import { indent } from '../output/table.ts';
import { formatTime, relativeTime } from '../output/words.ts';
import { causesInProgress, omittedLine } from './blockers.ts';

function describeEffect({ action, entity, detail }: Effect): string {
  const loss = action === 'destroy' ? ' and delete its data' : '';
  return `will ${action} ${describeEntity(entity)}${loss}${detail ? ` (${detail})` : ''}`;
}

/** The target first, and under it all that goes with it. */
export function planLines(target: Entity, { effects, omitted }: RemovalPlan): string[] {
  const own = effects.find(({ entity }) => entity.kind === target.kind && entity.id === target.id);
  return [
    describeEffect(own ?? { action: 'remove', entity: target }),
    ...effectLines({ effects: effects.filter((effect) => effect !== own), omitted }),
  ];
}

export function effectLines({ effects, omitted }: RemovalPlan): string[] {
  return indent([...effects.map(describeEffect), ...omittedLine(omitted)], '- ');
}

/** Says what becomes of each piece of data that a removal touches. */
export function dataLines({ effects }: RemovalPlan): string[] {
  return effects
    .filter(({ action }) => action !== 'remove')
    .map(({ action, entity, detail }) => {
      if (action === 'destroy')
        return `${describeEntity(entity)} will be destroyed with its data${detail ? ` in ${detail}` : ''}`;
      const fate = action === 'detach' ? 'will be detached and stay in the model' : 'will be released';
      return `${describeEntity(entity)} ${fate}${detail ? `; its data is in ${detail}` : ''}`;
    });
}

export function describeLeftover({
  id,
  kind,
  owner,
  goal,
  location,
  heldBy,
  lastError = heldBy,
}: Leftover): string {
  const fate = goal === 'release' ? 'to be released with its data kept' : 'to be deleted';
  return `${id}: ${describeResource(kind, owner)}, at ${location}, ${fate}${lastError ? ` (${lastError})` : ''}`;
}

export function leftoverWarning(total: number, leftovers: Leftover[]): string[] {
  if (total === 0) return [];
  return [
    `WARNING ${counted(total, 'leftover')}: ${total === 1 ? 'a cloud resource is' : 'cloud resources are'} not confirmed deleted or released`,
    ...indent([...leftovers.map(describeLeftover), ...omittedLine(total - leftovers.length)]),
    'The controller keeps trying. See "wisp leftovers".',
  ];
}

function describeRemaining(remaining: Destruction['remaining']): string {
  const present = countRemaining(remaining);
  return present.length > 0 ? `; left: ${present.join(', ')}` : '';
}

export function destructionProgress(destruction: Destruction, now?: number): string[] {
  const { model, phase, remaining, causes, deadline, forceAt } = destruction;
  const forcing =
    now !== undefined && forceAt && Date.parse(forceAt) > now ? `force ${relativeTime(forceAt, now)}, ` : '';
  const clock = now === undefined ? '' : ` (${forcing}deadline ${relativeTime(deadline, now)})`;
  return [
    `Destroying "${model}": ${PHASES[phase]}${describeRemaining(remaining)}${clock}`,
    ...indent(causesInProgress(causes, now)),
  ];
}

export function releasedLines({ released, leftoverCount }: Destruction): string[] {
  // If the model has leftovers, the cloud may not yet have confirmed this storage's release.
  const fate = leftoverCount > 0 ? 'kept' : 'released';
  return released.map(({ storage, location }) => `Storage ${storage} is ${fate}; its data is in ${location}`);
}

/** What is on record of a model that is gone. */
export function outcomeLines(destruction: Destruction): string[] {
  const { requestedBy, force, endedAt, leftoverCount } = destruction;
  const when = endedAt ? ` at ${formatTime(endedAt)}` : '';
  const leftovers =
    leftoverCount > 0 ? `${counted(leftoverCount, 'leftover')}; see "wisp leftovers"` : 'no leftovers';
  return [
    `It was destroyed${when} by ${requestedBy}${force ? ' with --force' : ''}, and had ${leftovers}.`,
    ...releasedLines(destruction),
  ];
}
