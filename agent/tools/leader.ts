import { quote } from '../../shared/contract/text/words.ts';
import type { HookContext } from '../context/context.ts';
import { chosenKey, readSettings } from './settings.ts';
import { pick, type Tool, UsageError } from './tool.ts';

/** Leader settings are fetched once for each hook, so only its own `leader-set` changes them under it. */
const known = new WeakMap<HookContext, Record<string, string>>();

export const leaderGet: Tool = {
  usage: '[KEY | -]',
  mostArguments: 1,
  run(context, call): Promise<unknown> {
    const key = chosenKey(call);
    if (key?.includes('=')) throw new UsageError(`invalid key ${quote(key)}`);
    return context.turns.take(undefined, async () => {
      const settings = known.get(context) ?? (await context.ask('readLeaderSettings', {})).settings;
      known.set(context, settings);
      return pick(settings, key);
    });
  },
};

export const leaderSet: Tool = {
  usage: 'KEY=VALUE...',
  mostArguments: Number.POSITIVE_INFINITY,
  async run(context, call): Promise<void> {
    const changes = Object.fromEntries(await readSettings(call));
    await context.turns.take(undefined, async () => {
      if (!(await context.isLeader())) throw new Error('cannot write leadership settings: not the leader');
      known.set(context, (await context.ask('setLeaderSettings', { changes })).settings);
    });
  },
};
