import { Option } from 'commander';
import { constraintsText, ignoredConstraints } from '../../shared/contract/api/schemas/constraints.ts';
import { baseName } from '../../shared/contract/names.ts';
import { listed } from '../../shared/contract/text/words.ts';
import type { ModelConnection } from '../connection.ts';
import { valid } from '../input/values.ts';
import { warn } from '../output/print.ts';

export interface MachineOptions {
  base?: string;
  constraints?: string;
}

/** For a variadic argument or a flag that may be repeated. */
export function moreConstraints(text: string, previous = ''): string {
  return valid(constraintsText)(`${previous} ${text}`);
}

export function constraintsOption(): Option {
  return new Option('--constraints <list>', 'what new machines need, such as "cores=2 mem=4G"').argParser(
    moreConstraints,
  );
}

export function baseOption(): Option {
  return new Option('--base <base>', 'the operating system, such as ubuntu@24.04').argParser(valid(baseName));
}

export async function warnOfIgnored(
  { client, model }: ModelConnection,
  constraints: string | undefined,
): Promise<void> {
  if (!constraints) return;
  const { cloud, capabilities } = await client.call('showModel', { model });
  const ignored = ignoredConstraints(capabilities.constraints, constraints);
  if (ignored.length > 0) warn(`cloud "${cloud}" does not act on these constraints: ${listed(ignored, 20)}`);
}
