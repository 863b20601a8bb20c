import type { Entity, StorageChoice } from '../../contract/api/schemas/removal.ts';
import { earliest } from '../../contract/lists.ts';
import { SECOND } from '../../contract/text/duration.ts';

/** The recorded intent that an entity be removed. It is never cancelled, and later requests can only strengthen it. */
export interface Removal {
  /** The ids of the requests that wait for this removal. */
  requests: string[];
  /** What the user asked to remove. It may be a parent of the entity whose record has this removal. */
  target: Entity;
  since: number;
  user: string;
  flags: string[];
  /** When hooks stop being waited for. */
  forceAt?: number | undefined;
  /** When the cloud stops being waited for, and what it has not confirmed becomes a leftover. */
  abandonAt?: number | undefined;
  /** Without a choice, a unit's storage is detached and kept. */
  storage?: StorageChoice | undefined;
  keepInstance?: boolean | undefined;
}

/** How long a forced `remove-*` waits for the cloud after the hooks' grace. */
export const CLOUD_GRACE = 10 * SECOND;

/** Flags that stay in effect when a later request does not repeat them. */
const LASTING_FLAG = /^--(?:\w+-storage|no-destroy|keep-instance)$/;

/**
 * Merges removals, such as an entity's and its parents'.
 * The earliest deadlines win, and keeping data wins over destroying it.
 */
export function strongest(first: Removal, ...others: (Removal | undefined)[]): Removal;
export function strongest(...removals: (Removal | undefined)[]): Removal | undefined;
export function strongest(...removals: (Removal | undefined)[]): Removal | undefined {
  const present = removals.filter((removal) => removal !== undefined);
  const [first] = present;
  if (!first || present.length === 1) return first;
  const forceAt = earliest(present.map((removal) => removal.forceAt));
  const decisive = present.find((removal) => removal.forceAt === forceAt) ?? first;
  const lasting = present.flatMap(({ flags }) => flags.filter((flag) => LASTING_FLAG.test(flag)));
  const choices = present.map((removal) => removal.storage);
  return {
    requests: [...new Set(present.flatMap((removal) => removal.requests))],
    target: first.target,
    since: Math.min(...present.map((removal) => removal.since)),
    user: decisive.user,
    flags: [...new Set([...decisive.flags, ...lasting])],
    forceAt,
    abandonAt: earliest(present.map((removal) => removal.abandonAt)),
    storage: choices.includes('release') ? 'release' : choices.find((choice) => choice),
    keepInstance: present.some((removal) => removal.keepInstance) || undefined,
  };
}

/** A copy without force or waiting requests, for an entity that ends as a side effect of the removal. */
export function graceful({ target, since, user, flags }: Removal): Removal {
  return { requests: [], target, since, user, flags };
}

/** A removal that no user requested, so no request waits for it. */
export function impliedRemoval(target: Entity, since: number, user = 'wisp'): Removal {
  return { requests: [], target, since, user, flags: [] };
}

export function isForced(removal: Removal | undefined, now: number): boolean {
  return removal?.forceAt !== undefined && removal.forceAt <= now;
}

export function isAbandoned(removal: Removal, now: number): boolean {
  return removal.abandonAt !== undefined && removal.abandonAt <= now;
}

export function sameEntity(left: Entity, right: Entity): boolean {
  return left.kind === right.kind && left.id === right.id;
}
