import { LIMITS } from '../../shared/contract/limits.ts';
import { compareNames } from '../../shared/contract/text/order.ts';
import { quote } from '../../shared/contract/text/words.ts';
import { parsePair, pick, type Tool, UsageError } from './tool.ts';

export const storageList: Tool = {
  usage: '[NAME]',
  mostArguments: 1,
  run({ hook }, { args: [name] }): string[] {
    const ids = hook.storage.map(({ id }) => id);
    return ids.filter((id) => !name || id.startsWith(`${name}/`)).sort(compareNames);
  },
};

export const storageGet: Tool = {
  usage: '[-s NAME/N] [kind | location]',
  // ops 2 learns which storage a hook is about from this line.
  help: ({ hook }) => `-s  (= ${hook.storageId ?? ''})\n`,
  options: { storage: { type: 'string', short: 's' } },
  mostArguments: 1,
  run({ hook }, { args: [key], values }): unknown {
    const id = values.get('storage') ?? hook.storageId;
    if (id === undefined) throw new UsageError('no storage instance specified');
    const storage = hook.storage.find((attached) => attached.id === id);
    if (!storage) throw new UsageError(`invalid value ${quote(id)} for option -s: storage not found`);
    const value = pick({ kind: storage.kind, location: storage.location }, key);
    if (value === null) throw new Error(`invalid storage attribute ${quote(key)}`);
    return value;
  },
};

export const storageAdd: Tool = {
  usage: 'NAME[=COUNT]...',
  mostArguments: Number.POSITIVE_INFINITY,
  run({ hook, writes }, { args }): void {
    if (args.length === 0) throw new UsageError('storage add requires a storage directive');
    const counts = new Map(Object.entries(writes.all().addStorage ?? {}));
    for (const directive of args) {
      const [name, count] = directive.includes('=') ? parsePair(directive) : [directive, '1'];
      if (!hook.storageNames.includes(name)) throw new Error(`charm storage ${quote(name)} not found`);
      if (!/^[1-9]\d*$/.test(count)) throw new UsageError(`only a count can be specified for ${quote(name)}`);
      counts.set(name, (counts.get(name) ?? 0) + Number(count));
    }
    const total = [...counts.values()].reduce((sum, count) => sum + count, hook.storage.length);
    if (total > LIMITS.storagePerUnit)
      throw new Error(`a unit has at most ${LIMITS.storagePerUnit} storage instances`);
    writes.change({ addStorage: Object.fromEntries(counts) });
  },
};
