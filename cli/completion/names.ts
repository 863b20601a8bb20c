// The names that a shell can offer for an argument or a flag.

import { type Argument, Option } from 'commander';
import { readAll, readStatus } from '../../shared/contract/api/paging.ts';
import type { ModelStatus } from '../../shared/contract/api/schemas/status.ts';
import { connect, connectToModel, modelChoice } from '../connection.ts';
import { readSettings } from '../home/settings.ts';

/** How long to wait for the controller, during which the user's shell is frozen. */
const PATIENCE_MS = 3000;

/** The values of the flags that are on the line already. */
export type Given = Record<string, string>;

type Source = (given: Given, start: string, signal: AbortSignal) => Promise<string[]>;

const controllers: Source = async () => (await readSettings()).controllers.map(({ name }) => name);

const models: Source = async (given, start, signal) => {
  const [, controller] = /^([^:]+):/.exec(start) ?? [];
  const { client } = await connect(controller ?? given.controller);
  const found = await readAll((cursor) => client.call('listModels', { cursor }, signal));
  return found.map(({ name }) => (controller ? `${controller}:${name}` : name));
};

function inStatus(pick: (status: ModelStatus) => string[]): Source {
  return async (given, _, signal) => {
    const { client, model } = await connectToModel(given.model ? modelChoice(given.model) : undefined);
    return pick(await readStatus({ call: (name, input) => client.call(name, input, signal) }, model));
  };
}

const applications = inStatus((status) => Object.keys(status.applications));
const machines = inStatus((status) => Object.keys(status.machines));
const units = inStatus((status) =>
  Object.values(status.applications)
    .flatMap((application) => Object.entries(application.units ?? {}))
    .flatMap(([name, { subordinates = {} }]) => [name, ...Object.keys(subordinates)]),
);

/** Each pattern is tried on a flag's or an argument's name, and then on its description. */
const SOURCES: [RegExp, Source[]][] = [
  [/^controller$|^the controller( \(|$)/, [controllers]],
  [/^model$/, [models]],
  [/^controller, model /, [controllers, models]],
  [/^(app|application)s?$|^(first|second)$|^the applications$/, [applications]],
  [/^(related-)?units?$|^units or |a unit, /, [units]],
  [/^machines?$|^the machines( \(|$)/, [machines]],
];

export async function namesFor(slot: Option | Argument, given: Given, start: string): Promise<string[]> {
  if (slot instanceof Option && !slot.required) return [];
  const [, sources = []] =
    SOURCES.find(([pattern]) => pattern.test(slot.name()) || pattern.test(slot.description)) ?? [];
  const signal = AbortSignal.timeout(PATIENCE_MS);
  // An error would land in the middle of the user's line, and running the command will report it.
  const lists = await Promise.all(sources.map((source) => source(given, start, signal).catch(() => [])));
  return lists.flat();
}
