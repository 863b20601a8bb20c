import type { RotatePolicy } from '../../contract/api/schemas/secret.ts';
import type { SecretInfo } from '../../contract/api/schemas/secret-report.ts';
import { WispError } from '../../contract/errors.ts';
import { applicationOf } from '../../contract/names.ts';
import { isoTime } from '../../contract/text/words.ts';
import type { Change } from '../../kernel/change.ts';
import type { Sealed } from '../../kernel/keys.ts';
import { ModelCollection } from '../../kernel/store/collection.ts';
import type { Holder } from './secret-holder.ts';

export interface Revision {
  revision: number;
  createdAt: number;
  expiresAt?: number | undefined;
  /** When `secret-expired` is next due. */
  remindAt?: number | undefined;
  /** No unit tracks it and a later one exists. */
  unused?: boolean | undefined;
  /** `secret-remove` has run for it. */
  offered?: boolean;
}

export interface Grant {
  /** It lasts as long as this does: a relation, or for a user's secret the application. */
  scope: Holder;
  application: string;
  unit?: string | undefined;
  relation?: { id: number; name: string; acrossModels: boolean } | undefined;
}

/** All but the content. A copy of another model's secret is one too, owned by the relation that it came by. */
export interface Secret {
  /** Its key in the table. That is its id, except for a copy: two relations may bring the same secret. */
  key: string;
  id: string;
  /** Only of a copy: the model that the original is in. */
  source?: string;
  owner: Holder;
  label?: string | undefined;
  description?: string | undefined;
  rotate: RotatePolicy;
  rotatesAt?: number | undefined;
  autoPrune: boolean;
  createdAt: number;
  updatedAt: number;
  /** Grows with each change by its owner. A copy has its original's. */
  version: number;
  /** The highest revision that it has had, so that no number is used twice. */
  lastRevision: number;
  revisions: Revision[];
  /** Removed revisions whose content the worker has yet to delete. */
  discarded: number[];
  grants: Grant[];
  /** The applications whose units may be tracking it, though a grant has gone. */
  audience: string[];
  /** By application, the revision that its units were woken for, while some have not seen it. */
  announced: Record<string, number>;
  /** Only of a copy: the oldest revision that a unit here still needs. */
  needs?: number;
  /** Nobody can reach it, and its records are being deleted. */
  removed?: boolean;
}

export const secrets = new ModelCollection<Secret>('data', 'secret');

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

/** The application whose units run its owner's hooks. A user's secret and a copy have none. */
export function ownerApplication({ owner }: Secret): string | undefined {
  if (owner.kind === 'unit') return applicationOf(owner.name);
  return owner.kind === 'application' ? owner.name : undefined;
}

/** Charm frameworks match "not found". */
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

export const contents = new ModelCollection<Sealed>('data', 'secret-content');
