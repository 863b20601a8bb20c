import { Option } from 'commander';
import { writeJson } from '../../shared/contract/text/exact-json.ts';
import { escapeControls } from '../../shared/contract/text/terminal.ts';
import { print, printText } from './print.ts';

export type DataFormat = 'json' | 'yaml';
export type Format = 'tabular' | DataFormat;

export interface FormatOptions<Choice = Format> {
  format: Choice;
}

/** The first choice is the default. */
export function formatOption(choices: string[] = ['tabular', 'json', 'yaml']): Option {
  return new Option('--format <format>', 'output format').choices(choices).default(choices[0]);
}

export function toJson(value: unknown): string {
  return escapeControls(writeJson(value));
}

/** The library loads only when it is needed, since most commands print no YAML. */
export async function toYaml(value: unknown): Promise<string> {
  return (await import('../../shared/contract/text/write-yaml.ts')).writeYaml(value);
}

export async function printData(format: DataFormat, value: unknown): Promise<void> {
  printText(format === 'json' ? toJson(value) : await toYaml(value));
}

export async function printAs(format: Format, value: unknown, lines: () => string[]): Promise<void> {
  if (format === 'tabular') print(lines());
  else await printData(format, value);
}

/** Renames a record's own keys from the API's `modelUuid` to the CLI's `model-uuid`. */
export function kebabKeys(record: object): Record<string, unknown> {
  const kebab = (key: string): string => key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [kebab(key), value]));
}
