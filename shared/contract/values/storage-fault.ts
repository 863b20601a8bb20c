// The cause of a hook that never reached its charm, because the agent could not put storage in place.

import type { AttachedStorage } from '../api/schemas/storage.ts';

export function storageFault({ id, kind, location }: AttachedStorage, cause: string): string {
  return `cannot ${kind === 'block' ? `attach storage ${id}` : `mount storage ${id} at ${location}`}: ${cause}`;
}

export function isStorageFault(cause: string | undefined): boolean {
  return /^cannot (attach|mount) storage /.test(cause ?? '');
}
