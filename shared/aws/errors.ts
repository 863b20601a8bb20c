import { WispError } from '../contract/errors.ts';

const THROTTLING = ['ThrottlingException', 'ProvisionedThroughputExceededException', 'RequestLimitExceeded'];

export function errorName(error: unknown): string {
  return error instanceof Error ? error.name : '';
}

/** The SDK has already retried by the time that it throws, so the caller is told to come back. */
export async function throttlingAsBusy<Result>(call: Promise<Result>): Promise<Result> {
  try {
    return await call;
  } catch (error) {
    if (!THROTTLING.includes(errorName(error))) throw error;
    throw new WispError('busy', 'AWS is throttling the controller', 'Try again shortly.');
  }
}

/** Gives undefined when the call fails with the one error that the caller expects. */
export async function unless<Result>(expected: string, call: Promise<Result>): Promise<Result | undefined> {
  try {
    return await call;
  } catch (error) {
    if (errorName(error) === expected) return undefined;
    throw error;
  }
}
