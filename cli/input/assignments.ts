import * as z from 'zod';
import { messageOf } from '../../shared/contract/errors.ts';
import { isMapping } from '../../shared/contract/lists.ts';
import type { YamlFile, YamlPath } from '../../shared/contract/text/yaml.ts';
import { CommandError, hintOf, UsageError } from '../errors.ts';
import { readText, readYamlFile } from './files.ts';

export interface Assignment {
  key: string;
  /** As typed; the option's type says how to read it. Null asks for the default. */
  value: string | null;
  /** What YAML makes of it, when it came from a file: `0644` is 420. */
  typed?: unknown;
  /** Adds the file and line to a cause, when it came from a file. */
  locate?: (cause: string) => string;
}

export interface ConfigChange {
  set: Record<string, string>;
  reset: string[];
}

export function isPair(text: string): boolean {
  return text.includes('=');
}

export function parsePair(text: string): Assignment & { value: string } {
  const split = text.indexOf('=');
  if (split < 1) throw new UsageError(`expected key=value, got ${JSON.stringify(text)}`);
  return { key: text.slice(0, split), value: text.slice(split + 1) };
}

/** Reads the values of `--config`. Pairs win over files, and later ones over earlier ones. */
export async function readAssignments(values: string[] = [], application?: string): Promise<Assignment[]> {
  const pairs = values.filter(isPair).map(parsePair);
  const files = values.filter((value) => !isPair(value));
  const fromFiles = await Promise.all(files.map((path) => readConfigFile(path, application)));
  return lastOfEach([...fromFiles.flat(), ...pairs]);
}

export function lastOfEach(assignments: Assignment[]): Assignment[] {
  return [...new Map(assignments.map((assignment) => [assignment.key, assignment])).values()];
}

/** As in Juju, `key=@path` takes an application's value from a file. */
export function withFileValues(assignments: Assignment[]): Promise<Assignment[]> {
  const expand = async (assignment: Assignment): Promise<Assignment> =>
    !assignment.locate && assignment.value?.startsWith('@')
      ? { ...assignment, value: await readText(assignment.value.slice(1)) }
      : assignment;
  return Promise.all(assignments.map(expand));
}

/** Runs `check` on each assignment, and says where a refused one came from. */
export function checkEach(assignments: Assignment[], check: (assignment: Assignment) => void): void {
  for (const assignment of assignments) {
    try {
      check(assignment);
    } catch (error) {
      throw assignment.locate ? new CommandError(assignment.locate(messageOf(error)), hintOf(error)) : error;
    }
  }
}

export function changeOf(assignments: Assignment[]): ConfigChange {
  return {
    set: Object.fromEntries(assignments.flatMap(({ key, value }) => (value === null ? [] : [[key, value]]))),
    reset: assignments.filter(({ value }) => value === null).map(({ key }) => key),
  };
}

/**
 * Takes plain `key: value` lines, Juju's form with those under the application's name, or what `config`
 * and `model-config` print.
 */
export async function readConfigFile(path: string, application?: string): Promise<Assignment[]> {
  const file = await readYamlFile(path, { hint: 'Give key=value, or a file that you can read.' });
  const content = file.readAsText(z.unknown()) ?? {};
  if (!isMapping(content)) throw file.fault([], 'expected a mapping of options to values');
  const section = sectionOf(file, content, application);
  const values = section === undefined ? content : (content[section] ?? {});
  return Object.entries(values).map(([key, entry]) => {
    const place: YamlPath = section === undefined ? [key] : [section, key];
    const value = isMapping(entry) && isReport(entry) ? reportedValue(entry) : entry;
    if (value !== null && typeof value !== 'string') {
      throw file.fault(
        place,
        `option ${JSON.stringify(key)} takes one value, not a list or a mapping; quote it if it is text`,
      );
    }
    return { key, value, typed: file.valueAt(place), locate: (cause) => file.fault(place, cause).message };
  });
}

type Mapping = Record<string, unknown>;

function sectionOf(file: YamlFile, content: Mapping, application: string | undefined): string | undefined {
  if (application === undefined) return undefined;
  if (
    Object.hasOwn(content, application) &&
    (content[application] === null || isMapping(content[application]))
  ) {
    return application;
  }
  if (typeof content.application === 'string' && isMapping(content.settings)) return 'settings';
  const keys = Object.keys(content);
  if (keys.length > 0 && Object.values(content).every(isMapping)) {
    throw file.fault(
      [],
      `there are no settings for "${application}", only for ${keys.slice(0, 10).join(', ')}`,
    );
  }
  return undefined;
}

function isReport(entry: Mapping): boolean {
  return 'source' in entry || 'Source' in entry;
}

/** Reads an entry of what `config` prints. A value that the user did not set gives null, so that it stays a default. */
function reportedValue(entry: Mapping): unknown {
  const { value = entry.Value, source = entry.Source } = entry;
  return value !== undefined && (source === 'user' || source === 'model') ? value : null;
}
