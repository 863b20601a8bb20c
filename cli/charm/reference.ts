import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { CharmOrigin } from '../../shared/contract/api/schemas/origin.ts';
import { UsageError } from '../errors.ts';

const STORE_NAME = /^[a-z][a-z0-9-]{0,199}$/;
const LOCAL_SIGNS = ['metadata.yaml', 'charmcraft.yaml', 'bundle.yaml'];

/** Whether the reference is a path. Anything else names a charm or a bundle on Charmhub, as `NAME` or `ch:NAME`. */
export function isLocalCharm(reference: string): boolean {
  return !STORE_NAME.test(reference) && !/^c[hs]:/.test(reference);
}

export function charmhubName(reference: string): string {
  const name = reference.replace(/^ch:/, '');
  if (STORE_NAME.test(name)) return name;
  throw new UsageError(
    `${JSON.stringify(reference)} is not a name on Charmhub`,
    'Give the name alone, such as postgresql, and any channel or revision with its flag.',
  );
}

export function describeCharm(name: string, origin: CharmOrigin, revision?: number): string {
  if (origin.source === 'charmhub') {
    return `Charmhub charm "${origin.name}", revision ${origin.revision} in channel ${origin.channel}`;
  }
  return `local charm "${name}"${revision === undefined ? '' : `, revision ${revision}`}`;
}

/** A forgotten `./` must not fetch a stranger's charm of the same name. */
export function refuseAmbiguous(reference: string): void {
  if (isLocalCharm(reference) || !LOCAL_SIGNS.some((file) => existsSync(join(reference, file)))) return;
  throw new UsageError(
    `"${reference}" is ambiguous, because a directory here has that name`,
    `Write ./${reference} for the directory, or ch:${reference} for Charmhub.`,
  );
}
