import { ModelCollection } from '../../kernel/store/collection.ts';

/** A leader's lease is its machine's presence record, so a heartbeat renews the lease without writing this record. */
export type Leader =
  | { unit: string; machine: string }
  /** The leader was removed by force during a hook, and may act as leader until its lease ends at `vacantUntil`. */
  | { unit?: undefined; vacantUntil: number };

export type Settings = Record<string, string>;

export const leaders = new ModelCollection<Leader>('model', 'leader');

/** What an application's leader shares with `leader-set`. The version is on the application, which polls read. */
export const leaderSettings = new ModelCollection<Settings>('data', 'leader-settings');
