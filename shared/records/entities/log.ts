import type { LogLine } from '../../contract/api/schemas/hook.ts';
import type { Allowance } from '../../contract/values/log-allowance.ts';
import { ModelCollection } from '../../kernel/store/collection.ts';

interface Batch {
  id: string;
  machine: string;
  lines: LogLine[];
}

/** In the order that they reached the controller. */
export const logBatches = new ModelCollection<Batch>('log', 'batch');

/** A machine's latest batch, to know it when it is sent again, and what the next is judged by. */
export interface Shipment {
  batch: string;
  at: number;
  lastLineAt?: number;
  /** By unit, latest last. It remembers removed units, whose last lines may still be on their way. */
  allowances?: Record<string, Allowance>;
  untilTrim?: number;
}

export const shipments = new ModelCollection<Shipment>('data', 'shipment');
