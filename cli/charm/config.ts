import type { CharmOption } from '../../shared/contract/api/schemas/charm.ts';
import { changeConfig, coerceOption, findOption } from '../../shared/contract/charm/config.ts';
import { own } from '../../shared/contract/lists.ts';
import { type Assignment, type ConfigChange, changeOf, checkEach } from '../input/assignments.ts';

/** Makes the controller's own checks first, while a fault can still be traced to its file and line. */
export function checkCharmConfig(options: Record<string, CharmOption>, given: Assignment[]): ConfigChange {
  const assignments = given.map((assignment) => {
    const { key, value, typed } = assignment;
    return { ...assignment, value: value && optionText(own(options, key)?.type, value, typed) };
  });
  checkEach(assignments, ({ key, value }) => {
    const { type } = findOption(options, key);
    if (value !== null) coerceOption(key, type, value);
  });
  const change = changeOf(assignments);
  changeConfig(options, {}, change.set);
  return change;
}

/** Text stays as it was typed, so `no` and `1.30` survive. A number may be written as YAML allows, as in `0x10`. */
export function optionText(type: CharmOption['type'] | undefined, text: string, typed: unknown): string {
  const isExact = typeof typed === 'bigint' || Number.isSafeInteger(typed);
  return (type === 'int' && isExact) || (type === 'float' && (isExact || Number.isFinite(typed)))
    ? String(typed)
    : text;
}
