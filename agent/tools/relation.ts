import { isDeepStrictEqual } from 'node:util';
import type { RelationData, RelationSnapshot } from '../../shared/contract/api/schemas/hook.ts';
import { hasCode } from '../../shared/contract/errors.ts';
import { applicationName, applicationOf, unitName } from '../../shared/contract/names.ts';
import { quote } from '../../shared/contract/text/words.ts';
import { unitsIn } from '../../shared/contract/values/spans.ts';
import type { HookContext } from '../context/context.ts';
import type { BagAddress } from '../context/writes.ts';
import { chosenKey, readSettings } from './settings.ts';
import { pick, type Tool, type ToolCall, UsageError } from './tool.ts';

const OPTIONS = { relation: { type: 'string', short: 'r' }, app: { type: 'boolean' } } as const;

export const relationIds: Tool = {
  usage: '[ENDPOINT]',
  mostArguments: 1,
  run({ hook }, { args: [given] }): string[] {
    const name = given ?? hook.relations.find(({ id }) => id === hook.relationId)?.endpoint;
    if (name === undefined) throw new UsageError('no endpoint name specified');
    const broken = hook.name.endsWith('-relation-broken') ? hook.relationId : undefined;
    const live = hook.relations.filter(({ id, endpoint }) => endpoint === name && id !== broken);
    return live.map(({ id }) => `${name}:${id}`).sort();
  },
};

export const relationList: Tool = {
  usage: '[-r ID] [--app]',
  options: OPTIONS,
  mostArguments: 0,
  run(context, call): string | string[] {
    const { remoteApplication, members, memberSpans } = chooseRelation(context, call);
    if (call.flags.has('app')) return remoteApplication;
    return (memberSpans ? unitsIn(memberSpans, remoteApplication) : members).toSorted();
  },
};

export const relationGet: Tool = {
  usage: '[-r ID] [--app] [KEY | -] [UNIT | APPLICATION]',
  options: OPTIONS,
  mostArguments: 2,
  async run(context, call): Promise<unknown> {
    const relation = chooseRelation(context, call);
    const data = await readBag(context, relation, chooseOwner(context, relation, call));
    return pick(data, chosenKey(call));
  },
};

export const relationSet: Tool = {
  usage: '[-r ID] [--app] [--file FILE | --file -] [KEY=VALUE...]',
  options: { ...OPTIONS, file: { type: 'string' } },
  mostArguments: Number.POSITIVE_INFINITY,
  async run(context, call): Promise<void> {
    const relation = chooseRelation(context, call);
    const settings = await readSettings(call);
    const shared = call.flags.has('app');
    if (shared && !(await context.isLeader())) {
      throw new Error('cannot write relation settings: permission denied, as this unit is not the leader');
    }
    const stored = await context
      .storedBag(relation, shared ? context.application : context.unit)
      .catch((error): RelationData => {
        // The relation was forced away while the hook ran, so what is written to it will be dropped.
        if (hasCode(error, 'not-found')) return {};
        throw error;
      });
    // Nothing is awaited from here on, so calls that run side by side lose none of each other's keys.
    const address: BagAddress = { relationId: relation.id, owner: shared ? 'application' : 'unit' };
    const merged = new Map([...Object.entries(context.writes.bag(address) ?? stored), ...settings]);
    const data = Object.fromEntries([...merged].filter(([, value]) => value !== ''));
    context.writes.setBag(address, isDeepStrictEqual(data, stored) ? undefined : data);
  },
};

export const relationModelGet: Tool = {
  usage: '[-r ID]',
  options: { relation: OPTIONS.relation },
  mostArguments: 0,
  run(context, call): { uuid: string } {
    const { modelUuid } = chooseRelation(context, call);
    if (modelUuid === undefined) throw new Error('relation not found');
    return { uuid: modelUuid };
  },
};

export function chooseRelation({ hook }: HookContext, { values }: ToolCall): RelationSnapshot {
  const reference = values.get('relation') ?? hook.relationId?.toString();
  if (reference === undefined) throw new UsageError('no relation id specified');
  const number = /(?:^|:)(\d+)$/.exec(reference)?.[1];
  const relation = hook.relations.find(({ id }) => id === Number(number));
  if (relation) return relation;
  const cause = number === undefined ? 'invalid relation id' : 'relation not found';
  throw new UsageError(`invalid value ${quote(reference)} for option -r: ${cause}`);
}

function chooseOwner(
  { hook }: HookContext,
  relation: RelationSnapshot,
  { args: [, name], flags }: ToolCall,
): string {
  if (!name) {
    if (flags.has('app')) return relation.remoteApplication;
    if (relation.id === hook.relationId) return hook.remoteUnit ?? relation.remoteApplication;
    throw new UsageError('no unit or application specified');
  }
  if (unitName.safeParse(name).success) return flags.has('app') ? applicationOf(name) : name;
  if (!applicationName.safeParse(name).success)
    throw new UsageError(`${quote(name)} is not a valid unit or application`);
  if (flags.has('app')) return name;
  throw new UsageError(`expected unit name, got application name ${quote(name)}`);
}

/**
 * The controller checks access and gives the stored data. The unit's and its application's data also show this
 * hook's writes.
 */
async function readBag(
  context: HookContext,
  relation: RelationSnapshot,
  owner: string,
): Promise<RelationData> {
  const shared = owner === context.application;
  if (shared && !relation.peer && !(await context.isLeader())) throw new Error('permission denied');
  const stored = await context.storedBag(relation, owner);
  if (!shared && owner !== context.unit) return stored;
  return context.writes.bag({ relationId: relation.id, owner: shared ? 'application' : 'unit' }) ?? stored;
}
