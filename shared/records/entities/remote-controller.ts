import type { Change } from '../../kernel/change.ts';
import { Collection, type Key, type Range } from '../../kernel/store/collection.ts';
import type { RecordedProblem } from './remote-problem.ts';

/** Exists while some SAAS refers to it. Every new reference rewrites it, so deleting it cannot race one. */
export interface RemoteController {
  uuid: string;
  name: string;
  url: string;
  /** Pinned at first contact. */
  publicKey: string;
  /** Names its schedule. */
  generation: string;
  lastReference: string;
}

/** Says that a SAAS needs a controller polled. Whether any does is read from these, and never counted. */
export interface Reference {
  model: string;
  modelName: string;
  saas: string;
  saasId: string;
}

export interface PollRecord {
  lastPollAt: number;
  nextPollAt: number;
  /** Whether a timer brings the next poll. Otherwise the schedule does. */
  timed: boolean;
  lastNewsAt: number;
  failures: number;
  problem?: RecordedProblem | undefined;
}

export const remoteControllers = new Collection<RemoteController>('remote-controllers');
export const pollRecords = new Collection<PollRecord>('remote-polls');
export const references = new Collection<Reference>('remote-references');

export function referenceKey(controller: string, saasId: string): Key<Reference> {
  return references.key(`${controller}#${saasId}`);
}

export function referencesTo(controller: string): Range<Reference> {
  return references.range(`${controller}#`);
}

export function markPollDue(change: Change, controller: string | undefined): void {
  if (controller !== undefined) change.markDue({ kind: 'remote-poll', id: controller });
}

/** The schedule cannot change in the same commit as a reference, so the commit marks it to be reconciled. */
export function referencesChanged(change: Change, controller: string): void {
  change.markDue({ kind: 'remote-schedule', id: controller });
  markPollDue(change, controller);
}
