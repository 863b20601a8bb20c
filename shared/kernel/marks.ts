import * as z from 'zod';
import { Collection, type Key, type Range } from './store/collection.ts';

/** Names some work. It says where to look, never what to do: the handler reads that from the records. */
export const work = z.object({
  kind: z.enum([
    'agents',
    'announce',
    'charm',
    'destroy',
    'disposal',
    'firewall',
    'housekeeping',
    'leadership',
    'log',
    'operation',
    'public-address',
    'relation-data',
    'remote-poll',
    'remote-schedule',
    'removal',
    'resource',
    'revival',
    'secret',
    'secret-holder',
    'scale',
    'stack-locks',
    'unit-order',
    'unused-files',
  ]),
  /** The model's UUID, unless the work is the controller's own. */
  model: z.string().optional(),
  id: z.string().optional(),
});
export type Work = z.infer<typeof work>;
export type WorkKind = Work['kind'];

/** What a handler is given of its work. A part that the work lacks is empty. */
export interface WorkKey {
  model: string;
  id: string;
}

/** Says that work is due. Each change adds a mark of its own, so changes never conflict over one. */
export interface Mark {
  id: string;
  work: Work;
  dueAt: number;
  /** How many runs in a row have thrown. */
  failures: number;
  /** When the first of those runs was due. */
  failingSince?: number | undefined;
  /** Since when the work has waited, from one run to the next, with no change that marked it anew. */
  waitingSince?: number | undefined;
  /** How many runs in a row have asked for the next at once. */
  repeats?: number | undefined;
  /** Links the work's log line to the request that called for it. A mark that a schedule wrote has none. */
  correlationId?: string | undefined;
}

export const marks = new Collection<Mark>('work');

/** Keeps a second worker from repeating the same work. Correctness never depends on it. */
export const leases = new Collection<{ until: number }>('work-leases');

export function workId({ kind, model = '', id = '' }: Work): string {
  return `${model}#${kind}#${id}`;
}

export function markKey(mark: Mark): Key<Mark> {
  return marks.key(`${workId(mark.work)}#${mark.id}`);
}

export function marksOf(work: Work): Range<Mark> {
  return marks.range(`${workId(work)}#`);
}
