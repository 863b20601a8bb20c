import type { RotatePolicy } from '../../contract/api/schemas/secret.ts';
import type { SecretInfo } from '../../contract/api/schemas/secret-report.ts';
import { WispError } from '../../contract/errors.ts';
import { applicationOf } from '../../contract/names.ts';
import { isoTime } from '../../contract/text/words.ts';
import type { Change } from '../../kernel/change.ts';
import type { Sealed } from '../../kernel/keys.ts';
import { ModelCollection } from '../../kernel/store/collection.ts';
import type { Holder } from './secret-holder.ts';

/**
 * A secret's metadata, without its content. A copy of another model's secret is also a `Secret`, owned by the
 * relation that brought it.
 */
export interface Secret {
  /** The key in the table. It equals `id` except for a copy, because two relations may bring the same secret. */
  key: string;
  id: string;
  /** Only for a copy: the UUID of the model that has the original. */
  source?: string;
  owner: Holder;
  label?: string | undefined;
  description?: string | undefined;
  rotate: RotatePolicy;
  rotatesAt?: number | undefined;
  autoPrune: boolean;
  createdAt: number;
  updatedAt: number;
  /** Grows with each change that the owner makes. A copy has the version of its original. */
  version: number;
  /** The highest revision number ever used, so that none is reused. */
  lastRevision: number;
  revisions: Revision[];
  /** Removed revisions whose content the worker has yet to delete. */
  discarded: number[];
  grants: Grant[];
  /** The applications whose units may be tracking the secret, including any that have just lost their grant. */
  audience: string[];
  /** By application: the revision that its agents were last woken for, kept while some unit has not seen it. */
  announced: Record<string, number>;
  /** Only for a copy: the oldest revision that a unit in this model still needs. */
  needs?: number;
  /** A tombstone: nobody can read the secret, and the worker is deleting its records. */
  removed?: boolean;
}

interface Revision {
  revision: number;
  createdAt: number;
  expiresAt?: number | undefined;
  /** When `secret-expired` is next due. */
  remindAt?: number | undefined;
  /** No unit tracks this revision, and a later one exists. */
  unused?: boolean | undefined;
  /** `secret-remove` has run for this revision. */
  offered?: boolean;
}

export interface Grant {
  /** The grant lasts as long as this holder: a relation or, for a user's secret, the application. */
  scope: Holder;
  application: string;
  unit?: string | undefined;
  relation?: { id: number; name: string; acrossModels: boolean } | undefined;
}

export const secrets = new ModelCollection<Secret>('data', 'secret');

/** The sealed content of each revision. */
export const contents = new ModelCollection<Sealed>('data', 'secret-content');

export function newSecret(key: string, owner: Holder, now: number): Secret {
  return {
    key,
    id: key,
    owner,
    rotate: 'never',
    autoPrune: false,
    createdAt: now,
    updatedAt: now,
    version: 0,
    lastRevision: 0,
    revisions: [],
    discarded: [],
    grants: [],
    audience: [],
    announced: {},
  };
}

export async function findSecret(
  change: Change,
  model: string,
  key: string | undefined,
): Promise<Secret | undefined> {
  const secret = key === undefined ? undefined : await change.get(secrets.key(model, key));
  return secret?.removed ? undefined : secret;
}

export async function findSecrets(change: Change, model: string, keys: string[]): Promise<Secret[]> {
  const found = await Promise.all(keys.map((key) => findSecret(change, model, key)));
  return found.filter((secret) => secret !== undefined);
}

export function latestOf(secret: Secret): Revision {
  const latest = secret.revisions.at(-1);
  if (!latest) throw secretNotFound(secret.id);
  return latest;
}

/** The application whose units run the owner's hooks. A user's secret and a copy have none. */
export function ownerApplication({ owner }: Secret): string | undefined {
  if (owner.kind === 'unit') return applicationOf(owner.name);
  return owner.kind === 'application' ? owner.name : undefined;
}

/** Charm frameworks look for the words "not found" in this message. */
export function secretNotFound(reference: string, hint?: string): WispError {
  return new WispError('not-found', `secret ${JSON.stringify(reference)} not found`, hint);
}

export function revisionNotFound(secret: Pick<Secret, 'id'>, revision: number): WispError {
  return new WispError('not-found', `revision ${revision} of secret "${secret.id}" not found`);
}

export function describeSecret(secret: Secret): SecretInfo {
  const { id, owner, label, description, rotate, autoPrune, grants } = secret;
  if (owner.kind === 'relation') throw secretNotFound(id);
  return {
    id,
    owner: { kind: owner.kind, name: owner.name },
    label,
    description,
    rotate,
    rotatesAt: isoTime(secret.rotatesAt),
    autoPrune,
    createdAt: isoTime(secret.createdAt),
    updatedAt: isoTime(secret.updatedAt),
    revisions: secret.revisions.map(({ revision, createdAt, expiresAt }) => ({
      revision,
      createdAt: isoTime(createdAt),
      expiresAt: isoTime(expiresAt),
    })),
    grants,
  };
}
