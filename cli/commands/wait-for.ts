import type { Command } from 'commander';
import { readStatus } from '../../shared/contract/api/paging.ts';
import { hasCode } from '../../shared/contract/errors.ts';
import { applicationName, machineId, unitName } from '../../shared/contract/names.ts';
import { formatDuration, MINUTE } from '../../shared/contract/text/duration.ts';
import { writeJson } from '../../shared/contract/text/exact-json.ts';
import { withDeadline } from '../../shared/contract/timing.ts';
import { defineCommand } from '../command.ts';
import {
  connectToModel,
  type ModelConnection,
  type ModelOptions,
  modelChoice,
  modelOption,
} from '../connection.ts';
import { CommandError, UsageError } from '../errors.ts';
import { duration, oneOf, valid } from '../input/values.ts';
import { printData } from '../output/format.ts';
import { printError } from '../output/print.ts';
import { qualifyCommand } from '../qualify.ts';
import { removalBehind } from '../removal/outcome.ts';
import { problemLines } from '../views/health.ts';
import { leftoverWarning } from '../views/removal.ts';
import type { Query } from '../wait-for/query.ts';
import { deadScope, describeModel, findScope, KINDS, type Kind, type Scope } from '../wait-for/scopes.ts';
import { interruptible, poll } from '../waiting.ts';

const DEFAULT_QUERIES: Record<Kind, string> = {
  model: 'life=="alive" && status=="available"',
  application: 'life=="alive" && status=="active"',
  unit: 'life=="alive" && workload-status=="active"',
  machine: 'life=="alive" && status=="started"',
};

const NAMES = { application: applicationName, unit: unitName, machine: machineId };

export function addWaitForCommand(program: Command): void {
  defineCommand(program, {
    name: 'wait-for',
    action: 'wait',
    summary: 'wait until a model, application, unit or machine is in some state',
    details:
      'By default it waits for the thing to exist and be available, active or started. A query compares its ' +
      'fields, joins conditions with && and ||, and may use len, startsWith, endsWith, print and forEach. ' +
      'One that is gone has the life "dead".',
    examples: [
      'wait-for application store',
      `wait-for model demo --query 'forEach(units, unit => unit.agent-status == "idle")'`,
    ],
  })
    .argument('<kind>', KINDS.join(', '), oneOf('kind', KINDS))
    .argument('<name>', 'its name or id')
    .addOption(modelOption())
    .option('--query <condition>', 'what to wait for')
    .option('--timeout <duration>', 'how long to wait (default: 10m)', duration)
    .option('--summary', 'print the fields that the query names at the end', true)
    .option('--no-summary', 'print nothing')
    .action(waitFor);
}

async function waitFor(
  kind: Kind,
  given: string,
  options: ModelOptions & { query?: string; timeout?: number; summary: boolean },
): Promise<void> {
  const { query: text = DEFAULT_QUERIES[kind], timeout = 10 * MINUTE } = options;
  if (kind === 'model' && options.model && modelChoice(given).model !== options.model.model)
    throw new UsageError('--model names another model');
  if (kind !== 'model') valid(NAMES[kind])(given);
  const query = (await import('../wait-for/query.ts')).parseQuery(text, kind);
  const connection = await connectToModel(
    kind === 'model' ? (options.model ?? modelChoice(given)) : options.model,
  );
  const what = `${kind} "${given}"`;
  const dead = deadScope(kind, given);
  // Otherwise a query such as `status != "error"` would hold of something that is yet to be made.
  const awaitsRemoval = /["']dead["']/.test(text);

  const { scope: reached, concerns } = await interruptible(async (signal) => {
    let last: Reading = { concerns: [] };
    const read = (): Promise<Reading> => readScope(connection, kind, given, query);
    for await (const reading of poll(read, withDeadline(signal, timeout))) {
      const { scope } = reading;
      if (scope ? query.holds(scope) : awaitsRemoval && query.holds(dead))
        return { ...reading, scope: scope ?? dead };
      if (last.scope && !scope) throw new CommandError(`${what} was removed before ${text} held`);
      last = reading;
    }
    const seen = last.scope ? `It has ${writeJson(propertiesOf(last.scope, query))}.` : 'It does not exist.';
    const cause = signal.aborted ? 'stopped' : `timed out after ${formatDuration(timeout)}`;
    throw new CommandError(
      `${cause} waiting for ${what} to reach ${text}`,
      [seen, ...last.concerns].join('\n'),
    );
  });
  if (!options.summary) return;
  printError([
    `${what} ${{ dead: 'has been removed', dying: 'is being removed' }[String(reached.life)] ?? 'is running'}`,
    ...concerns,
  ]);
  await printData('yaml', { properties: propertiesOf(reached, query) });
}

interface Reading {
  /** Absent while it does not exist. */
  scope?: Scope | undefined;
  /** Lines on what is wrong with it, which a query may not ask about. */
  concerns: string[];
}

async function readScope(
  connection: ModelConnection,
  kind: Kind,
  name: string,
  query: Query,
): Promise<Reading> {
  const { client, model, prefix } = connection;
  try {
    const status = await readStatus(client, model);
    const report = query.fields.has('config') ? await client.call('getModelConfig', { model }) : {};
    const config = Object.fromEntries(Object.entries(report).map(([key, { value }]) => [key, value]));
    const scope = findScope(describeModel(status, config), kind, name);
    return { scope, concerns: problemLines(status, kind, name) };
  } catch (error) {
    if (kind !== 'model' || !hasCode(error, 'not-found')) throw error;
    const { leftoverCount = 0, leftovers = [] } = (await removalBehind(error, connection)) ?? {};
    return {
      concerns: leftoverWarning(leftoverCount, leftovers).map((line) => qualifyCommand(line, prefix)),
    };
  }
}

/** A list is given by the names of its members. */
function propertiesOf(scope: Scope, { fields }: Query): Record<string, unknown> {
  const entries = Object.entries(scope)
    .filter(([field]) => fields.has(field))
    .map(([field, value]) => [field, Array.isArray(value) ? value.map(({ name, id }) => name ?? id) : value]);
  return Object.fromEntries(entries);
}
