// An action's parameters as users give them: a YAML file, and `key.key=value` on the command line.
import * as z from 'zod';
import { type Values, withValueAt } from '../../shared/contract/api/schemas/task.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import { isMapping, own } from '../../shared/contract/lists.ts';
import { YamlFile } from '../../shared/contract/text/yaml.ts';
import { UsageError } from '../errors.ts';
import { parsePair } from '../input/assignments.ts';
import { readYamlFile } from '../input/files.ts';

export interface GivenParameters {
  file?: string | undefined;
  pairs: string[];
  /** Takes every pair's value as text. */
  asText?: boolean | undefined;
}

/** Pairs win over the file. Values are YAML, but what the schema says is a string stays as it was typed. */
export async function readParameters(
  schema: unknown,
  { file, pairs, asText }: GivenParameters,
): Promise<Values> {
  let values = file === undefined ? {} : await readFile(schema, file);
  for (const { key, value } of pairs.map(parsePair)) {
    const path = key.split('.');
    if (path.includes('')) throw new UsageError(`${JSON.stringify(key)} is not a parameter's name`);
    values = withValueAt(values, path, asText ? value : readValue(path.reduce(schemaOf, schema), key, value));
  }
  return values;
}

async function readFile(schema: unknown, path: string): Promise<Values> {
  const file = await readYamlFile(path);
  const values = readTyped(schema, file) ?? {};
  if (!isMapping(values)) throw file.fault([], 'expected a mapping of parameters to values');
  return values;
}

function readValue(schema: unknown, key: string, text: string): unknown {
  // Quotes still mean what they do in YAML, because scripts written for Juju need them.
  if (wantsText(schema) && !/^(".*"|'.*')$/s.test(text)) return text;
  try {
    return readTyped(schema, new YamlFile(text, `the value of ${key}`));
  } catch (error) {
    throw new UsageError(messageOf(error), 'Values are YAML. Quote it, or add --string-args.');
  }
}

function readTyped(schema: unknown, file: YamlFile): unknown {
  return keepingText(schema, file.read(z.unknown()), file.readAsText(z.unknown()));
}

/** JSON has no infinity, so `.inf` stays text too. */
function keepingText(schema: unknown, value: unknown, text: unknown): unknown {
  if (Array.isArray(value))
    return value.map((item, index) => keepingText(Object(schema).items, item, Object(text)[index]));
  if (!isMapping(value))
    return wantsText(schema) || (typeof value === 'number' && !Number.isFinite(value)) ? text : value;
  const entries = Object.entries(value).map(([key, inner]) => [
    key,
    keepingText(schemaOf(schema, key), inner, Object(text)[key]),
  ]);
  return Object.fromEntries(entries);
}

function wantsText(schema: unknown): boolean {
  return Object(schema).type === 'string';
}

function schemaOf(schema: unknown, key: string): unknown {
  return own(Object(Object(schema).properties), key);
}
