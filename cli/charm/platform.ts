// What a charm asks of the system that runs it: its bases, and what it assumes of Juju.

import * as z from 'zod';
import { WispError } from '../../shared/contract/errors.ts';
import { baseName } from '../../shared/contract/names.ts';
import { listed } from '../../shared/contract/text/words.ts';
import type { YamlFile } from '../../shared/contract/text/yaml.ts';
import { JUJU_VERSION } from '../../shared/contract/version.ts';
import { formatBase } from '../charmhub/base.ts';

/** A feature, such as `juju >= 3.1`, or a group of them. */
type Assumption = string | { 'any-of': Assumption[] } | { 'all-of': Assumption[] };

export interface Platform {
  /** Such as `ubuntu@24.04`. A charm that lists none runs on any. */
  bases: string[];
  assumes: Assumption[];
}

const FEATURE = /^([a-z][a-z0-9-]*)\s*(?:(>=|<)\s*(\d+(?:\.\d+){0,2})(?:[-.]\S+)?)?$/;
const assumption: z.ZodType<Assumption> = z.lazy(() =>
  z.union(
    [
      z.string().regex(FEATURE, 'expected a feature such as "juju >= 3.1"'),
      z.strictObject({ 'any-of': z.array(assumption) }),
      z.strictObject({ 'all-of': z.array(assumption) }),
    ],
    'expected a feature such as "juju >= 3.1", or a list under "any-of" or "all-of"',
  ),
);
const metadataKeys = z.object({ assumes: z.array(assumption).nullish() });
const base = z.object({ name: z.string(), channel: z.string() }).transform(formatBase).pipe(baseName);
const manifestKeys = z.object({ bases: z.array(base).nullish() }).nullable();

export function readPlatform(metadata: YamlFile, manifest: YamlFile | undefined): Platform {
  return {
    bases: [...new Set(manifest?.readAsText(manifestKeys)?.bases)],
    assumes: metadata.readAsText(metadataKeys).assumes ?? [],
  };
}

export function checkBase({ bases }: Platform, base: string, hint: string): void {
  if (bases.length === 0 || bases.includes(base)) return;
  throw new WispError(
    'invalid-request',
    `the charm does not support base ${base}, only ${listed(bases, 10)}`,
    hint,
  );
}

export function checkAssumptions({ assumes }: Platform): void {
  const unmet = assumes.filter((each) => !holds(each));
  if (unmet.length === 0) return;
  throw new WispError(
    'invalid-request',
    `the charm assumes ${unmet.map(describe).join(' and ')}, and Wisp provides only juju ${JUJU_VERSION}`,
    'Choose another revision of the charm, or add --force to try it anyway.',
  );
}

function holds(assumed: Assumption): boolean {
  if (typeof assumed !== 'string') {
    return 'any-of' in assumed ? assumed['any-of'].some(holds) : assumed['all-of'].every(holds);
  }
  const [, feature, operator, version = '0'] = FEATURE.exec(assumed) ?? [];
  const older = JUJU_VERSION.localeCompare(version, 'en', { numeric: true }) < 0;
  return feature === 'juju' && older === (operator === '<');
}

function describe(assumed: Assumption): string {
  if (typeof assumed === 'string') return assumed;
  const [members, joint] = 'any-of' in assumed ? [assumed['any-of'], ' or '] : [assumed['all-of'], ' and '];
  return `(${members.map(describe).join(joint)})`;
}
