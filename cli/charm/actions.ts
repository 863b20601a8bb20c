import * as z from 'zod';
import { actionName, type CharmAction, executionGroup } from '../../shared/contract/api/schemas/action.ts';
import { textMap } from '../../shared/contract/api/schemas/common.ts';
import type { Values } from '../../shared/contract/api/schemas/task.ts';
import type { CharmActions } from '../../shared/contract/charm/actions.ts';
import { checkNumbers } from '../../shared/contract/charm/numbers.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import { isMapping } from '../../shared/contract/lists.ts';
import type { YamlFile, YamlPath } from '../../shared/contract/text/yaml.ts';

/** Any other key is part of the action's JSON Schema. */
const action = z.looseObject({
  params: textMap(z.looseObject({}).nullable()).nullish(),
  required: z.array(z.unknown()).nullish(),
  parallel: z.boolean().nullish(),
  'execution-group': executionGroup.or(z.literal('')).nullish(),
});
const unreserved = actionName.refine((name) => !/^juju(?:-|$)/.test(name), 'this action name is reserved');
const actions = z.record(unreserved, action.nullable()).nullish();

/** Reads actions.yaml or, `within` its key, the same mapping in charmcraft.yaml. */
export function readActions(file: YamlFile, within?: 'actions'): CharmActions {
  const declared = within ? file.read(z.object({ actions }).nullable())?.actions : file.read(actions);
  const text = file.readAsText(z.unknown());
  const described = Object.entries(declared ?? {}).map(([name, keys]): [string, CharmAction] => {
    const path = within ? [within, name] : [name];
    const banned = findReference(keys, path);
    if (banned) throw file.fault(banned, `${String(banned.at(-1))} is not allowed in an action's schema`);
    const typed: Values = Object(path.reduce((value: unknown, key) => Object(value)[key], text));
    const { params, parallel, 'execution-group': group, required, ...rest } = keys ?? {};
    const description = typeof typed.description === 'string' ? typed.description : 'No description';
    const properties = Object.entries(params ?? {}).map(([key, declared]) => {
      const parameter = keepingText(declared ?? {}, Object(Object(typed.params)[key]));
      try {
        checkNumbers(parameter, parameter.default, [key]);
      } catch (error) {
        throw file.fault([...path, 'params', key, 'default'], `the default of ${messageOf(error)}`);
      }
      return [key, parameter];
    });
    const schema = {
      type: 'object',
      title: name,
      ...rest,
      description,
      properties: Object.fromEntries(properties),
      ...(required && { required: typed.required }),
    };
    return [name, { description, parallel: parallel ?? false, executionGroup: group || undefined, schema }];
  });
  return Object.fromEntries(described);
}

/** A string parameter's `default: 1.30` and `enum: [on, off]` stay as they were typed. */
function keepingText(parameter: Values, typed: Values): Values {
  if (isMapping(parameter.properties)) {
    const inner = Object.entries(parameter.properties).map(([key, each]) => [
      key,
      isMapping(each) ? keepingText(each, Object(Object(typed.properties)[key])) : each,
    ]);
    return { ...parameter, properties: Object.fromEntries(inner) };
  }
  if (parameter.type !== 'string') return parameter;
  const kept = ['default', 'enum'].filter((key) => key in parameter).map((key) => [key, typed[key]]);
  return { ...parameter, ...Object.fromEntries(kept) };
}

/** Juju allows neither key, anywhere. */
function findReference(value: unknown, path: YamlPath): YamlPath | undefined {
  for (const [key, inner] of isMapping(value) || Array.isArray(value) ? Object.entries(value) : []) {
    const found = key === '$ref' || key === '$schema' ? [...path, key] : findReference(inner, [...path, key]);
    if (found) return found;
  }
  return undefined;
}
