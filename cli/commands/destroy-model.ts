import type { Command } from 'commander';
import type { Input, Output } from '../../shared/contract/api/routes/index.ts';
import type { Destruction } from '../../shared/contract/api/schemas/removal.ts';
import { isUuid } from '../../shared/contract/names.ts';
import { SECOND } from '../../shared/contract/text/duration.ts';
import { counted } from '../../shared/contract/text/words.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelChoice, type ModelConnection, modelChoice } from '../connection.ts';
import { CommandError, EXIT, UsageError, withAdvice } from '../errors.ts';
import { addPromptOptions, confirmByName, type PromptOptions } from '../input/prompt.ts';
import { duration } from '../input/values.ts';
import { print, printError } from '../output/print.ts';
import { startProgress } from '../output/progress.ts';
import { indent } from '../output/table.ts';
import { formatTime } from '../output/words.ts';
import { addForceOptions, type ForceOptions, forceFlags } from '../removal/force.ts';
import { goneError, leaveModel, removalBehind } from '../removal/outcome.ts';
import { causesInFull, qualifyCauses } from '../views/blockers.ts';
import { destructionProgress, leftoverWarning, planLines, releasedLines } from '../views/removal.ts';
import { interruptible, poll } from '../waiting.ts';

/** How long a removed model's records are given to clear, so that a script that looks next finds none. */
const PURGE_WAIT = 5 * SECOND;

export function addDestroyModelCommand(program: Command): void {
  const command = defineCommand(program, {
    name: 'destroy-model',
    action: 'destroy model',
    summary: 'remove a model and all that is in it',
    details:
      'Without --force, a destroy that passes its deadline lists its blockers and exits with 3; the model stays dying, and finishes once they clear. With --force the model is gone by the deadline, and any cloud resource not confirmed deleted becomes a leftover. Repeating the command joins the destroy; adding --force or a nearer deadline takes it over. Ctrl-C only detaches.',
    examples: ['destroy-model web --destroy-storage', 'destroy-model web --force --timeout 2m --no-prompt'],
  }).argument('<model>', '[controller:]model', modelChoice);
  addForceOptions(command)
    .option(
      '-t, --timeout <duration>',
      'one deadline for the whole destroy (default: 30m, or 10m with --force); 0 needs --force',
      duration,
    )
    .option('--destroy-storage', "delete the model's storage")
    .option('--release-storage', "keep the storage's data, and say where it is")
    .option('--detach', 'start the destroy and do not wait for it')
    .option('--fail-on-leftovers', 'exit with 4 if any cloud resource is not confirmed gone');
  addPromptOptions(command).action(confirmAndDestroy);
}

export interface DestroyOptions extends ForceOptions, PromptOptions {
  timeout?: number;
  destroyStorage?: true;
  releaseStorage?: true;
  detach?: true;
  failOnLeftovers?: true;
}

type DestroyRequest = Omit<Input<'destroyModel'>, 'model'>;

export function requestOf(options: DestroyOptions): DestroyRequest {
  const { timeout, destroyStorage, releaseStorage } = options;
  if (timeout === 0 && !options.force) throw new UsageError('--timeout 0 needs --force');
  if (destroyStorage && releaseStorage)
    throw new UsageError('--destroy-storage and --release-storage cannot both be specified');
  if (options.detach && options.failOnLeftovers)
    throw new UsageError('--fail-on-leftovers cannot be used with --detach, which does not see the end');
  return {
    ...forceFlags(options),
    timeoutMs: timeout,
    storage: destroyStorage ? 'destroy' : releaseStorage && 'release',
  };
}

async function confirmAndDestroy(choice: ModelChoice, options: DestroyOptions): Promise<void> {
  const request = requestOf(options);
  if (choice.model === undefined) throw new UsageError('no model specified');
  const connection = await connectToModel(choice);
  const name = connection.model;
  let target = name;
  if (options.dryRun || options.prompt) {
    const { modelUuid, plan } = await ask(connection, { ...request, dryRun: true });
    const lines = planLines(
      {
        kind: 'model',
        id: isUuid(name) ? (await connection.client.call('showModel', { model: name })).name : name,
      },
      plan,
    );
    if (options.dryRun) return print(lines);
    await confirmByName(lines, 'model', name);
    // What was confirmed is this model, and not another that has taken its name since.
    target = modelUuid;
  }
  await destroyModel(connection, target, options);
}

/** `target` is the model's UUID if that is known, and otherwise its name. */
export async function destroyModel(
  connection: ModelConnection,
  target: string,
  options: DestroyOptions,
): Promise<void> {
  const ending = await interruptible(async (signal) => {
    const { modelUuid, effect } = await ask({ ...connection, model: target }, requestOf(options));
    print(OPENINGS[effect](connection.model));
    return options.detach ? undefined : follow(connection, modelUuid, signal);
  });
  if (ending) await conclude(connection, ending, options);
  else print(stillRunning(connection));
}

const OPENINGS: Record<Output<'destroyModel'>['effect'], (model: string) => string> = {
  started: (model) => `Started to destroy model "${model}".`,
  joined: (model) => `Joined the destroy of model "${model}" that is under way.`,
  'took-over': (model) => `Took over the destroy of model "${model}" that was under way.`,
};

async function ask(connection: ModelConnection, request: DestroyRequest): Promise<Output<'destroyModel'>> {
  try {
    return await connection.client.call('destroyModel', { model: connection.model, ...request });
  } catch (error) {
    const destruction = await removalBehind(error, connection);
    if (!destruction) throw error;
    await leaveModel(connection, destruction.model);
    throw goneError(destruction);
  }
}

function stillRunning({ prefix, model }: ModelConnection): string {
  return `The destroy goes on without this command. Follow it with "wisp status -m ${prefix}${model} --watch 2s" or "wisp why -m ${prefix}${model}".`;
}

/** Shows progress until the model is removed or the attempt is blocked. */
async function follow(connection: ModelConnection, uuid: string, signal: AbortSignal): Promise<Destruction> {
  const read = async (): Promise<Destruction> => {
    const destruction = await connection.client.call('destruction', { model: uuid }, signal);
    return { ...destruction, causes: qualifyCauses(destruction.causes, connection.prefix) };
  };
  const progress = await startProgress();
  try {
    for await (const destruction of poll(read, signal)) {
      if (destruction.state !== 'running') return destruction;
      progress.show((now) => destructionProgress(destruction, now));
    }
  } catch (error) {
    throw withAdvice(error, stillRunning(connection));
  } finally {
    progress.clear();
  }
  throw new CommandError(
    'cannot follow the destroy: interrupted, so this command has detached',
    stillRunning(connection),
  );
}

async function conclude(
  connection: ModelConnection,
  destruction: Destruction,
  options: DestroyOptions,
): Promise<void> {
  if (destruction.state === 'blocked') throw blockedError(connection, destruction);
  await leaveModel(connection, destruction.model);
  if (destruction.phase !== 'done') await waitForPurge(connection, destruction.modelUuid);
  print([`Model "${destruction.model}" is destroyed.`, ...releasedLines(destruction)]);
  const { leftoverCount, leftovers } = destruction;
  printError(leftoverWarning(leftoverCount, leftovers));
  if (leftoverCount > 0 && options.failOnLeftovers) {
    throw new CommandError(
      `cannot confirm that everything is gone: the model has ${counted(leftoverCount, 'leftover')}`,
      undefined,
      EXIT.leftovers,
    );
  }
}

function blockedError({ prefix }: ModelConnection, { model, deadline, causes }: Destruction): CommandError {
  const advice = [
    ...indent(causesInFull(causes, Date.now())),
    'Nothing was abandoned. The model stays dying, and finishes by itself once its blockers clear.',
    `To end it regardless, run "wisp destroy-model ${prefix}${model} --force".`,
  ];
  return new CommandError(
    `model "${model}" is still blocked at its deadline, ${formatTime(deadline)}`,
    advice.join('\n'),
    EXIT.blocked,
  );
}

/** The model is removed whatever happens here, so a failure only ends the wait. */
async function waitForPurge({ client }: ModelConnection, uuid: string): Promise<void> {
  const signal = AbortSignal.timeout(PURGE_WAIT);
  const read = (): Promise<Destruction | undefined> =>
    client.call('destruction', { model: uuid }, signal).catch(() => undefined);
  for await (const destruction of poll(read, signal)) {
    if (!destruction || destruction.phase === 'done') return;
  }
}
