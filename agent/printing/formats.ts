// How a tool prints a value, as in Juju.
import { writeJson } from '../../shared/contract/text/exact-json.ts';
import { escapeCharacter } from '../../shared/contract/text/terminal.ts';
import { writeYaml } from '../../shared/contract/text/write-yaml.ts';

export const FORMATS = { smart: formatSmart, json: formatJson, yaml: formatYaml };

/** Go escapes these characters, for the sake of HTML. */
function formatJson(value: unknown): string {
  return `${writeJson(value).replace(/[<>&\u2028\u2029]/g, escapeCharacter)}\n`;
}

function formatYaml(value: unknown): string {
  return value === null ? '' : writeYaml(value, { asGo: true });
}

/** Juju's default format. A list is taken to hold names, and prints one on each line. */
function formatSmart(value: unknown): string {
  if (typeof value === 'boolean') return value ? 'True\n' : 'False\n';
  const text = Array.isArray(value) ? value.join('\n') : value;
  if (typeof text !== 'string') return formatYaml(text);
  return text && `${text}\n`;
}
