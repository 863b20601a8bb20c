import { isDeepStrictEqual } from 'node:util';
import { LIMITS } from '../../shared/contract/limits.ts';
import { quote } from '../../shared/contract/text/words.ts';
import type { HookContext } from '../context/context.ts';
import { checkSize } from '../context/writes.ts';
import { chosenKey, readSettings } from './settings.ts';
import { pick, type Tool } from './tool.ts';

type State = Record<string, string>;

const fetched = new WeakMap<HookContext, Promise<{ state: State }>>();

export const stateGet: Tool = {
  usage: '[--strict] [KEY | -]',
  options: { strict: { type: 'boolean' } },
  mostArguments: 1,
  async run(context, call): Promise<unknown> {
    const key = chosenKey(call);
    const stored = await storedState(context);
    const value = pick(context.writes.all().state ?? stored, key);
    if (value === null && call.flags.has('strict')) throw new Error(`${quote(key)} not found`);
    return value ?? '';
  },
};

export const stateSet: Tool = {
  usage: '[--file FILE | --file -] [KEY=VALUE...]',
  options: { file: { type: 'string' } },
  mostArguments: Number.POSITIVE_INFINITY,
  async run(context, call): Promise<void> {
    const settings = await readSettings(call);
    await changeState(context, (entries) => [...entries, ...settings]);
  },
};

export const stateDelete: Tool = {
  usage: 'KEY',
  mostArguments: 1,
  run: (context, { args: [unwanted] }): Promise<void> =>
    changeState(context, (entries) => entries.filter(([key]) => key !== unwanted)),
};

async function storedState(context: HookContext): Promise<State> {
  const reply = fetched.get(context) ?? context.ask('readCharmState', {});
  fetched.set(context, reply);
  return (await reply).state;
}

async function changeState(
  context: HookContext,
  edit: (entries: [string, string][]) => [string, string][],
): Promise<void> {
  const stored = await storedState(context);
  // Nothing is awaited from here on, so calls that run side by side lose none of each other's keys.
  const state = Object.fromEntries(edit(Object.entries(context.writes.all().state ?? stored)));
  checkSize("this unit's state", state, LIMITS.charmStateBytes);
  context.writes.change({ state: isDeepStrictEqual(state, stored) ? undefined : state });
}
