import { ModelCollection } from '../../kernel/store/collection.ts';

/** What owns, is granted or tracks secrets. Removing a holder ends its ownership, grants and tracking. */
export interface Holder {
  kind: 'model' | 'application' | 'unit' | 'relation';
  name: string;
  /** Tells an application or a unit from an earlier one of the same name. */
  life?: string;
}

export interface Tracking {
  /** The key of the secret that the unit reads, or of the local copy if the secret is another model's. */
  key: string;
  revision: number;
  /** The latest revision that the unit has read with `--refresh`, or has had `secret-changed` for. */
  seen: number;
  label?: string | undefined;
}

/** The secrets that one holder owns, is granted and tracks. Each map is keyed by the secret's id. */
export interface HolderRecord {
  holder: Holder;
  owned: Record<string, { key: string; label?: string | undefined }>;
  /** Across models, `needs` is the oldest revision that the other side has said it needs. */
  granted: Record<string, { needs?: number }>;
  tracked: Record<string, Tracking>;
}

export const holderRecords = new ModelCollection<HolderRecord>('data', 'secret-holding');

/**
 * Rewritten when a secret hook may be due for one of an application's units, so that a poll reads one item
 * however many secrets there are.
 */
export const secretStamps = new ModelCollection<{ at: number }>('data', 'secret-stamp');
