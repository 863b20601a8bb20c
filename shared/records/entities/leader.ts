import { ModelCollection } from '../../kernel/store/collection.ts';

export type Settings = Record<string, string>;

/** What an application's leader shares with `leader-set`. Their version is in the application, which polls read. */
export const leaderSettings = new ModelCollection<Settings>('data', 'leader-settings');

/** A leader's lease is its machine's presence, so a heartbeat renews it without writing here. */
export type Leader =
  | { unit: string; machine: string }
  /** The leader was forced away in mid-hook, and may believe that it leads until its lease ends. */
  | { unit?: undefined; vacantUntil: number };

export const leaders = new ModelCollection<Leader>('model', 'leader');
