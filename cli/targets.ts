import { hasCode } from '../shared/contract/errors.ts';
import { CommandError, errorLines } from './errors.ts';
import { printError } from './output/print.ts';

export interface Outcomes<Value> {
  values: Value[];
  /** What to throw, once all that succeeded has been dealt with. */
  failure: Error | undefined;
}

/** Tries every target, so that each succeeds or fails alone. Each of several failures is reported as it comes. */
export async function tryEachTarget<Target, Value>(
  action: string,
  targets: Target[],
  attempt: (target: Target) => Promise<Value>,
): Promise<Outcomes<Value>> {
  const values: Value[] = [];
  for (const target of targets) {
    try {
      values.push(await attempt(target));
    } catch (error) {
      // Without a controller, the rest would only fail the same way.
      if (targets.length === 1 || hasCode(error, 'unreachable') || hasCode(error, 'unauthorized'))
        throw error;
      printError(errorLines(error, action));
    }
  }
  const failed = targets.length - values.length;
  return {
    values,
    failure: failed > 0 ? new CommandError(`${failed} of ${targets.length} failed`) : undefined,
  };
}

export async function forEachTarget<Target>(
  action: string,
  targets: Target[],
  attempt: (target: Target) => Promise<void>,
): Promise<void> {
  const { failure } = await tryEachTarget(action, [...new Set(targets)], attempt);
  if (failure) throw failure;
}
