// What every remove-* command does: list, confirm, record, and perhaps wait.

import { ApiError } from '../../shared/contract/api/client.ts';
import type { Output } from '../../shared/contract/api/routes/index.ts';
import type { RemovalTarget } from '../../shared/contract/api/routes/teardown.ts';
import { describeEntity } from '../../shared/contract/health/removal-text.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { chunks } from '../../shared/contract/lists.ts';
import { connectToModel, type ModelConnection } from '../connection.ts';
import { CommandError } from '../errors.ts';
import { confirm } from '../input/prompt.ts';
import { print } from '../output/print.ts';
import { indent } from '../output/table.ts';
import { Rehearsal } from '../rehearsal.ts';
import { tryEachTarget } from '../targets.ts';
import { dataLines, planLines } from '../views/removal.ts';
import { warnIfBlocked } from './blocked.ts';
import { type RemovalOptions, removalFlags } from './options.ts';
import { waitUntilGone } from './wait.ts';

export async function removeTargets(given: RemovalTarget[], options: RemovalOptions): Promise<void> {
  const flags = removalFlags(options);
  const connection = await connectToModel(options.model);
  const { client, model } = connection;
  let targets = [...new Map(given.map((target) => [target.id, target])).values()];
  let refusal: Error | undefined;
  if (options.dryRun || options.prompt) {
    const answers = await foresee(connection, targets, flags);
    const { values, failure } = await tryEachTarget('remove', [...answers], async ([target, answer]) => ({
      target,
      foreseen: accepted(answer),
    }));
    const summary = values.flatMap(({ foreseen }) => planLines(foreseen.entity, foreseen.plan));
    if (options.dryRun) print(summary);
    else if (values.length > 0) await confirm(summary);
    if (options.dryRun) for (const { foreseen } of values) warnIfBlocked(connection, foreseen);
    targets = options.dryRun ? [] : values.map(({ target }) => target);
    refusal = failure;
    const again = [...(await foresee(connection, targets, flags)).values()].map(accepted);
    refuseIfGrown(
      summary,
      again.flatMap(({ entity, plan }) => planLines(entity, plan)),
    );
  }
  const { values: removals, failure } = await tryEachTarget('remove', targets, async (target) => {
    const removal = await client.call('remove', { model, target, ...flags });
    print([`removing ${describeEntity(removal.entity)}`, ...indent(dataLines(removal.plan), '- ')]);
    if (!options.untilGone) warnIfBlocked(connection, removal);
    return { ...removal, name: describeEntity(removal.entity) };
  });
  if (options.untilGone && removals.length > 0) await waitUntilGone(connection, removals, options.timeout);
  if (refusal ?? failure) throw refusal ?? failure;
}

type Answer = Output<'remove'> | ApiError;

/** What each removal would do after those before it. For example, a machine goes only with the last of its units. */
async function foresee(
  connection: ModelConnection,
  targets: RemovalTarget[],
  flags: ReturnType<typeof removalFlags>,
): Promise<Map<RemovalTarget, Answer>> {
  const { client, model } = connection;
  const [only, ...others] = targets;
  if (only && others.length === 0)
    return new Map([[only, await client.call('remove', { model, target: only, ...flags, dryRun: true })]]);
  const answers = new Map<RemovalTarget, Answer>();
  for (const some of chunks(targets, LIMITS.rehearsedRequests)) {
    const requests = some.map((target) => ({ route: 'remove', input: { model, target, ...flags } }) as const);
    const rehearsed = await new Rehearsal(connection).all<'remove'>(requests);
    for (const [index, target] of some.entries()) answers.set(target, rehearsed[index] as Answer);
  }
  return answers;
}

function accepted(answer: Answer): Output<'remove'> {
  if (answer instanceof ApiError) throw answer;
  return answer;
}

/**
 * Refuses if the plan now has more than the user confirmed. While a prompt is open, a name can pass to
 * something else.
 */
export function refuseIfGrown(confirmed: string[], plan: string[]): void {
  const added = plan.filter((line) => !confirmed.includes(line));
  if (added.length === 0) return;
  const advice = ['Nothing was removed. Run the command again; it now also does this:', ...added];
  throw new CommandError('the model has changed since you were asked', advice.join('\n'));
}
