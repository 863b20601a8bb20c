import type { Blocker, BlockerTree, RootCauses } from '../../shared/contract/api/schemas/removal.ts';
import { describeEntity, isForcing, PASSING_REASONS } from '../../shared/contract/health/removal-text.ts';
import { SECOND } from '../../shared/contract/text/duration.ts';
import { indent } from '../output/table.ts';
import { formatTime, relativeTime } from '../output/words.ts';
import { qualifyCommand } from '../qualify.ts';

const PASSING_TIME = 2 * SECOND;

export function qualifyBlocker<Kind extends Blocker>(blocker: Kind, prefix: string): Kind {
  return { ...blocker, commands: blocker.commands.map((command) => qualifyCommand(command, prefix)) };
}

export function qualifyTree(tree: BlockerTree, prefix: string): BlockerTree {
  return { ...qualifyBlocker(tree, prefix), causes: tree.causes.map((cause) => qualifyTree(cause, prefix)) };
}

export function qualifyCauses(causes: RootCauses, prefix: string): RootCauses {
  return { ...causes, blockers: causes.blockers.map((blocker) => qualifyBlocker(blocker, prefix)) };
}

function headline({ entity, message, reason }: Blocker): string {
  return `${describeEntity(entity)}: ${message} [${reason}]`;
}

export function omittedLine(omitted = 0): string[] {
  return omitted > 0 ? [`... and ${omitted} more`] : [];
}

function waysPast({ remedy, commands }: Blocker): string[] {
  return remedy === undefined ? commands : [remedy, ...commands];
}

function details(blocker: Blocker, now: number): string[] {
  const time = (timestamp: string | undefined): string | undefined =>
    timestamp && `${formatTime(timestamp)} (${relativeTime(timestamp, now)})`;
  const facts: [string, string | number | undefined][] = [
    ['since', blocker.reason === 'waiting' ? undefined : time(blocker.since)],
    ['hook', blocker.hook],
    ['exit code', blocker['exit-code']],
    ['last heard', time(blocker['last-heard'])],
    ['next retry', time(blocker['next-retry'])],
    ['forced at', time(blocker['forced-at'])],
  ];
  const ways = waysPast(blocker);
  const output = blocker.output?.flatMap((text) => text.split('\n')) ?? [];
  return [
    ...facts.flatMap(([label, value]) => (value === undefined ? [] : [`${label}: ${value}`])),
    ...(output.length > 0 ? ['last output:', ...indent(output, '  | ')] : []),
    ...(ways.length > 0 ? ['to get past it:', ...indent(ways)] : []),
  ];
}

/** Root causes with all that is known of them. */
export function causesInFull({ blockers, omitted }: RootCauses, now: number): string[] {
  return [
    ...blockers.flatMap((blocker) => [headline(blocker), ...indent(details(blocker, now))]),
    ...omittedLine(omitted),
  ];
}

function timing({ since, 'forced-at': forcedAt }: Blocker, now: number): string {
  return `${relativeTime(since, now)}${forcedAt ? `; forced ${relativeTime(forcedAt, now)}` : ''}`;
}

/** A line for each root cause, and the commands for those that will not pass by themselves. */
export function causesInBrief({ blockers, omitted }: RootCauses, now?: number): string[] {
  const lines = blockers.flatMap((blocker) => [
    now === undefined ? headline(blocker) : `${headline(blocker)} (${timing(blocker, now)})`,
    ...(PASSING_REASONS.includes(blocker.reason) ? [] : indent(waysPast(blocker), '  try: ')),
  ]);
  return [...lines, ...omittedLine(omitted)];
}

/** A terminal shows every cause as it passes. A pipe keeps each line, so it gets only those that last. */
export function causesInProgress(causes: RootCauses, now?: number): string[] {
  const lasts = ({ reason, since }: Blocker): boolean =>
    !PASSING_REASONS.includes(reason) || Date.now() - Date.parse(since) > PASSING_TIME;
  return causesInBrief(
    now === undefined ? { ...causes, blockers: causes.blockers.filter(lasts) } : causes,
    now,
  );
}

/** A parent's `--force` commands are drawn after its causes, so that their gentler remedies are read first. */
export function treeLines(tree: BlockerTree, now: number): string[] {
  const forcing = tree.causes.length > 0 ? tree.commands.filter(isForcing) : [];
  const own = { ...tree, commands: tree.commands.filter((command) => !forcing.includes(command)) };
  const branches = [
    ...tree.causes.map((cause) => treeLines(cause, now)),
    ...omittedLine(tree.omitted).map((line) => [line]),
    ...(forcing.length > 0 ? [['as a last resort:', ...indent(forcing)]] : []),
  ];
  const drawn = branches.flatMap(([first, ...rest], index) =>
    index < branches.length - 1
      ? [`├─ ${first}`, ...indent(rest, '│  ')]
      : [`└─ ${first}`, ...indent(rest, '   ')],
  );
  return [headline(tree), ...indent(details(own, now), branches.length > 0 ? '│ ' : '  '), ...drawn];
}
