import { WispError } from '../contract/errors.ts';
import { errorName } from '../kernel/sdk-errors.ts';

const THROTTLING = ['ThrottlingException', 'ProvisionedThroughputExceededException', 'RequestLimitExceeded'];

/** The SDK has already retried by the time that it throws, so the caller is told to come back. */
export async function throttlingAsBusy<Result>(call: Promise<Result>): Promise<Result> {
  try {
    return await call;
  } catch (error) {
    if (!THROTTLING.includes(errorName(error))) throw error;
    throw new WispError('busy', 'AWS is throttling the controller', 'Try again shortly.');
  }
}
