import type { Output } from '../../shared/contract/api/routes/index.ts';
import type { RootCauses } from '../../shared/contract/api/schemas/removal.ts';
import { formatDuration, MINUTE } from '../../shared/contract/text/duration.ts';
import type { ModelConnection } from '../connection.ts';
import { CommandError, EXIT, withAdvice } from '../errors.ts';
import { print, printError } from '../output/print.ts';
import { startProgress } from '../output/progress.ts';
import { indent } from '../output/table.ts';
import { causesInFull, causesInProgress, qualifyCauses } from '../views/blockers.ts';
import { leftoverWarning } from '../views/removal.ts';
import { interruptible, poll } from '../waiting.ts';
import { removalBehind } from './outcome.ts';

const DEFAULT_TIMEOUT = 30 * MINUTE;

/** A recorded removal, and what to call the things that it removes. */
interface Removal {
  name: string;
  removal?: string | undefined;
}

type Reading = Output<'removalProgress'> & { name: string };

export function waitUntilGone(
  connection: ModelConnection,
  removals: Removal[],
  timeout = DEFAULT_TIMEOUT,
): Promise<void> {
  return interruptible((signal) => follow(connection, removals, timeout, signal));
}

async function follow(
  connection: ModelConnection,
  removals: Removal[],
  timeout: number,
  signal: AbortSignal,
): Promise<void> {
  const goesOn = `The removal goes on without this command. See "wisp why -m ${connection.prefix}${connection.model}".`;
  const readings = await watch(connection, removals, timeout, signal).catch((error) => {
    throw withAdvice(error, goesOn);
  });
  if (!readings)
    throw new CommandError('cannot follow the removal: interrupted, so this command has detached', goesOn);
  print(readings.filter(({ done }) => done).map(({ name }) => `${name} is gone`));
  const leftovers = [
    ...new Map(
      readings.flatMap((reading) => reading.leftovers).map((leftover) => [leftover.id, leftover]),
    ).values(),
  ];
  printError(leftoverWarning(leftovers.length, leftovers));
  const stuck = readings.filter(({ done }) => !done);
  if (stuck.length === 0) return;
  const details = stuck.flatMap(({ causes }) => indent(causesInFull(causes, Date.now())));
  throw new CommandError(
    `${stuck.map(({ name }) => name).join(', ')}, or something that goes with it, is still blocked after ${formatDuration(timeout)}`,
    [...details, goesOn].join('\n'),
    EXIT.blocked,
  );
}

/** Shows progress, and gives the last readings: at the end, or at the timeout. Gives undefined if interrupted. */
async function watch(
  connection: ModelConnection,
  removals: Removal[],
  timeout: number,
  signal: AbortSignal,
): Promise<Reading[] | undefined> {
  const deadline = Date.now() + timeout;
  const progress = await startProgress();
  try {
    for await (const readings of poll(
      () => Promise.all(removals.map((removal) => read(connection, removal, signal))),
      signal,
    )) {
      const waiting = readings.filter(({ done }) => !done);
      if (waiting.length === 0 || Date.now() >= deadline) return readings;
      progress.show((now) =>
        waiting.flatMap(({ name, remaining, causes }) => [
          `Waiting for ${name}: ${remaining} left to remove`,
          ...indent(causesInProgress(causes, now)),
        ]),
      );
    }
    return undefined;
  } finally {
    progress.clear();
  }
}

async function read(
  connection: ModelConnection,
  { name, removal = '' }: Removal,
  signal: AbortSignal,
): Promise<Reading> {
  const { client, model, prefix } = connection;
  try {
    const progress = await client.call('removalProgress', { model, removal }, signal);
    return { ...progress, name, causes: qualifyCauses(progress.causes, prefix) };
  } catch (error) {
    // A model that is destroyed meanwhile takes everything with it.
    const destruction = await removalBehind(error, connection);
    if (!destruction) throw error;
    const causes: RootCauses = { blockers: [], omitted: 0 };
    return { name, done: true, remaining: 0, causes, leftovers: destruction.leftovers };
  }
}
