import type { ProblemReason } from '../../contract/api/schemas/offer.ts';
import { cut } from '../../contract/text/cut.ts';

/** Why a remote controller cannot be used just now. It is shown to users, and is no fault of this controller. */
export class Problem extends Error {
  override readonly name = 'Problem';
  readonly reason: ProblemReason;

  constructor(reason: ProblemReason, message: string) {
    super(cut(message, 500));
    this.reason = reason;
  }
}

export interface RecordedProblem {
  reason: ProblemReason;
  message: string;
  /** When the outage began, whatever its reasons have been since. */
  since: number;
}

export function recordProblem(
  previous: RecordedProblem | undefined,
  problem: Problem | undefined,
  now: number,
): RecordedProblem | undefined {
  return problem && { reason: problem.reason, message: problem.message, since: previous?.since ?? now };
}
