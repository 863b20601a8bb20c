import * as z from 'zod';
import { textMap } from '../../shared/contract/api/schemas/common.ts';
import { YamlFile } from '../../shared/contract/text/yaml.ts';
import { parsePair, type ToolCall } from './tool.ts';

// The arguments that the tools of relation data, leader settings and charm state have in common.

const settingsFile = textMap(z.string().nullable()).nullable();

/** Reads `--file` and the `KEY=VALUE` arguments. The arguments come last, so that they win. */
export async function readSettings({ args, values, readFile }: ToolCall): Promise<[string, string][]> {
  const pairs = args.map(parsePair);
  if (pairs.some(([key]) => key === '__proto__')) throw new Error('the key "__proto__" is reserved');
  const path = values.get('file');
  if (path === undefined) return pairs;
  const file = new YamlFile(await readFile(path), path);
  const entries = Object.entries(file.readAsText(settingsFile) ?? {});
  return [...entries.map(([key, value]): [string, string] => [key, value ?? '']), ...pairs];
}

/** Undefined means every key. */
export function chosenKey({ args: [key] }: ToolCall): string | undefined {
  return key === '-' || key === '' ? undefined : key;
}
