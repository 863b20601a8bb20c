import type { Command } from 'commander';
import type * as z from 'zod';
import type { Output } from '../../shared/contract/api/routes/index.ts';
import { type Entity, type EntityKind, entityKind } from '../../shared/contract/api/schemas/removal.ts';
import { hasCode } from '../../shared/contract/errors.ts';
import { unlessEmpty } from '../../shared/contract/lists.ts';
import {
  applicationName,
  machineId,
  modelReference,
  storageId,
  unitName,
} from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelConnection, type ModelOptions, modelOption } from '../connection.ts';
import { UsageError } from '../errors.ts';
import { oneOf, valid } from '../input/values.ts';
import { type FormatOptions, formatOption, kebabKeys, printAs } from '../output/format.ts';
import { sections } from '../output/table.ts';
import { qualifyCommand } from '../qualify.ts';
import { goneError, removalBehind } from '../removal/outcome.ts';
import { omittedLine, qualifyTree, treeLines } from '../views/blockers.ts';
import { troubleLines } from '../views/health.ts';
import { leftoverWarning } from '../views/removal.ts';

type Answer = Output<'why'>;

/** The form of each kind's id, in the order that kinds are tried for a name without one. */
const ID_FORMS: Record<EntityKind, z.ZodType<string>> = {
  application: applicationName,
  saas: applicationName,
  offer: applicationName,
  unit: unitName,
  storage: storageId,
  machine: machineId,
  relation: machineId,
  model: modelReference,
};

export function addWhyCommand(program: Command): void {
  defineCommand(program, {
    name: 'why',
    action: 'list blockers',
    summary: 'show what blocks a removal, down to its root causes',
    details: `Each cause comes with the commands that get past it. Where a name could mean two things, put its kind first: ${entityKind.options.join(', ')}.`,
    examples: ['why', 'why store/0', 'why relation 4'],
  })
    .argument('[entity...]', '[kind] name (default: all that is being removed)')
    .addOption(modelOption())
    .addOption(formatOption())
    .action(why);
}

function meaningsOf(words: string[]): Entity[] {
  const [first, second, ...rest] = words;
  if (first === undefined) return [];
  if (rest.length > 0) throw new UsageError('name one entity');
  if (second !== undefined) {
    const kind = oneOf('kind', entityKind.options)(first);
    return [{ kind, id: valid(ID_FORMS[kind])(second) }];
  }
  const kinds = (Object.keys(ID_FORMS) as EntityKind[]).filter(
    (kind) => ID_FORMS[kind].safeParse(first).success,
  );
  if (kinds.length === 0)
    throw new UsageError(
      `${JSON.stringify(first)} is not the name of an entity (such as mysql, mysql/0 or 3)`,
    );
  return kinds.map((kind) => ({ kind, id: first }));
}

async function why(words: string[], options: ModelOptions & FormatOptions): Promise<void> {
  const meanings = meaningsOf(words);
  const connection = await connectToModel(options.model);
  const {
    trees,
    omitted,
    leftovers = [],
    leftoverCount = 0,
    troubles,
  } = await ask(connection, meanings).catch(async (error) => {
    const destruction = await removalBehind(error, connection);
    throw destruction ? goneError(destruction) : error;
  });
  const { prefix } = connection;
  const answer = {
    trees: trees.map((tree) => qualifyTree(tree, prefix)),
    omitted,
    leftovers: unlessEmpty(leftovers.map(kebabKeys)),
    'leftover-count': leftoverCount || undefined,
    troubles,
  };
  const opening =
    words.length > 0 ? `${words.join(' ')} is not` : `Nothing in model "${connection.model}" is`;
  await printAs(options.format, answer, () =>
    sections(
      troubleLines(troubles),
      ...answer.trees.map((tree) => treeLines(tree, Date.now())),
      omittedLine(omitted),
      leftoverWarning(leftoverCount, leftovers).map((line) => qualifyCommand(line, prefix)),
      trees.length + leftoverCount === 0 ? [`${opening} being removed.`] : [],
    ),
  );
}

/** A name may fit several entities. Answers for the first that is being removed, and fails only if none exists. */
async function ask({ client, model }: ModelConnection, meanings: Entity[]): Promise<Answer> {
  if (meanings.length === 0) return client.call('why', { model });
  let answer: Answer | undefined;
  let missing: unknown;
  for (const entity of meanings) {
    if (entity.kind === 'model' && entity.id !== model && meanings.length > 1) continue;
    try {
      answer = await client.call('why', { model, ...entity });
      if (answer.trees.length > 0 || answer.leftovers) break;
    } catch (error) {
      if (!hasCode(error, 'not-found')) throw error;
      missing ??= error;
    }
  }
  if (!answer) throw missing;
  return answer;
}
