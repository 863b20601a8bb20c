import { LOG_LEVELS, parseLogLevel } from '../../shared/contract/api/schemas/log.ts';
import { quote } from '../../shared/contract/text/words.ts';
import { pick, type Tool, UsageError } from './tool.ts';

export const jujuLog: Tool = {
  usage: '[--log-level LEVEL | --debug] MESSAGE...',
  options: { 'log-level': { type: 'string', short: 'l' }, debug: { type: 'boolean' } },
  mostArguments: Number.POSITIVE_INFINITY,
  bytes: 'message',
  run(context, { args, values, flags }): void {
    if (args.length === 0) throw new UsageError('no message specified');
    const asked = flags.has('debug') ? 'DEBUG' : (values.get('log-level') ?? 'INFO');
    // A level that is not known must not fail the hook that only wanted to log.
    const level = parseLogLevel(asked) ?? 'INFO';
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(context.hook.logLevel)) return;
    context.log(level, 'juju-log', args.join(' '));
  },
};

export const configGet: Tool = {
  usage: '[--all | KEY]',
  options: { all: { type: 'boolean', short: 'a' } },
  mostArguments: 1,
  run({ hook }, { args: [key], flags }): unknown {
    if (key && flags.has('all')) throw new UsageError('cannot use argument --all together with a key');
    const unset = flags.has('all') ? hook.unsetOptions : [];
    return pick({ ...Object.fromEntries(unset.map((name) => [name, null])), ...hook.config }, key);
  },
};

export const isLeader: Tool = {
  usage: '[--format smart|json|yaml]',
  mostArguments: 0,
  run: (context): Promise<boolean> => context.isLeader(),
};

export const goalState: Tool = {
  usage: '[--format yaml|json]',
  mostArguments: 0,
  async run(context): Promise<object> {
    const { units, relations } = await context.ask('goalState', {});
    const related = Object.keys(relations)
      .sort()
      .map((endpoint) => [endpoint, withJujuTimes(relations[endpoint] ?? {})]);
    return { units: withJujuTimes(units), relations: Object.fromEntries(related) };
  },
};

function withJujuTimes(goals: Record<string, { status: string; since: string }>): object {
  return Object.fromEntries(
    Object.entries(goals)
      .sort(([left], [right]) => (left < right ? -1 : 1))
      .map(([name, { status, since }]) => [
        name,
        { status, since: since.replace('T', ' ').replace(/\.\d+/, '') },
      ]),
  );
}

export const unitGet: Tool = {
  usage: 'private-address | public-address',
  mostArguments: 1,
  run({ hook }, { args: [setting] }): string {
    if (setting === undefined) throw new UsageError('no setting specified');
    if (setting === 'private-address') return hook.address;
    if (setting === 'public-address') return hook.publicAddress;
    throw new UsageError(`unknown setting ${quote(setting)}`);
  },
};
