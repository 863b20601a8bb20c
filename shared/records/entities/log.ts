import type { LogLine } from '../../contract/api/schemas/hook.ts';
import type { Allowance } from '../../contract/values/log-allowance.ts';
import { ModelCollection } from '../../kernel/store/collection.ts';

interface Batch {
  id: string;
  machine: string;
  lines: LogLine[];
}

/** The state of one machine's log shipping. `batch` is the id of its latest batch, which makes a resend idempotent. */
export interface Shipment {
  batch: string;
  at: number;
  lastLineAt?: number;
  /**
   * Each unit's rate-limit allowance, most recently used last.
   * Removed units stay, since their lines may still arrive.
   */
  allowances?: Record<string, Allowance>;
  /** Counts down as the machine ships lines. At zero, the model's log is trimmed. */
  untilTrim?: number;
}

/** Keyed by the time at which each batch reached the controller. */
export const logBatches = new ModelCollection<Batch>('log', 'batch');

export const shipments = new ModelCollection<Shipment>('data', 'shipment');
