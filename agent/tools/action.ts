import { ACTION_WORD } from '../../shared/contract/api/schemas/action.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { isMapping } from '../../shared/contract/lists.ts';
import { quote } from '../../shared/contract/text/words.ts';
import type { HookContext } from '../context/context.ts';
import { FORMATS } from '../printing/formats.ts';
import type { TaskRun } from '../task/task-run.ts';
import { parsePair, pick, type Tool, UsageError } from './tool.ts';

/** The agent reports these itself. */
const RESERVED_KEYS = ['stdout', 'stdout-encoding', 'stderr', 'stderr-encoding'];

function requireAction({ task }: HookContext): TaskRun {
  if (!task?.isAction) throw new Error('not running an action');
  return task;
}

const actionGet: Tool = {
  usage: '[KEY[.KEY...]]',
  mostArguments: 1,
  // A parameter that is a list may hold anything, so it does not get a line for each item.
  print: (value) => (Array.isArray(value) ? FORMATS.yaml : FORMATS.smart)(value),
  run(context, { args: [key] }): unknown {
    const { parameters } = requireAction(context).order;
    if (key === undefined) return pick(parameters, undefined);
    return key
      .split('.')
      .reduce((value: unknown, part) => (isMapping(value) && part ? pick(value, part) : null), parameters);
  },
};

const actionSet: Tool = {
  usage: 'KEY[.KEY...]=VALUE...',
  mostArguments: Number.POSITIVE_INFINITY,
  run(context, { args }): void {
    requireAction(context).setResults(args.map(parsePair).map(([key, value]) => [pathOf(key), value]));
  },
};

function pathOf(key: string): string[] {
  const path = key.split('.');
  if (path.length > 100) throw new UsageError(`key ${quote(key)} has more than 100 parts`);
  if (RESERVED_KEYS.includes(path[0] ?? ''))
    throw new UsageError(`cannot set reserved action key ${quote(path[0])}`);
  const bad = path.find((part) => !ACTION_WORD.test(part));
  if (bad !== undefined)
    throw new UsageError(`key ${quote(bad)} must be lowercase letters and digits, with hyphens only inside`);
  return path;
}

const actionFail: Tool = {
  usage: '[MESSAGE]',
  mostArguments: 1,
  bytes: 'message',
  run(context, { args: [message = ''] }): void {
    requireAction(context).failure =
      context.mask.apply(message, LIMITS.messageLength) || 'the action gave no reason';
  },
};

const actionLog: Tool = {
  usage: 'MESSAGE...',
  mostArguments: Number.POSITIVE_INFINITY,
  bytes: 'message',
  async run(context, { args }): Promise<void> {
    if (args.length === 0) throw new UsageError('no message specified');
    const task = requireAction(context);
    await context.turns.take(undefined, () => task.log(args.join(' '), context.over));
  },
};

/** `function-*` are older names that charmhelpers still tries. */
export const ACTION_TOOLS: Record<string, Tool> = {
  'action-fail': actionFail,
  'action-get': actionGet,
  'action-log': actionLog,
  'action-set': actionSet,
  'function-fail': actionFail,
  'function-get': actionGet,
  'function-log': actionLog,
  'function-set': actionSet,
};
