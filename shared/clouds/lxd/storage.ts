// The `lxd` storage provider. It takes none of LXD's own settings for a pool, since `source` would let anyone who may
// write to a model format a disk of the host.

import * as z from 'zod';
import type { PoolAttributes } from '../../contract/api/schemas/storage.ts';
import { parseAttributes, type StorageProvider } from '../storage.ts';

const lxdAttributes = z.object({
  driver: z
    .string()
    .regex(/^[a-z]{1,20}$/, "must be one of LXD's storage drivers, such as dir, zfs or btrfs")
    .optional(),
  'lxd-pool': z
    .string()
    .regex(/^\w[\w.-]{0,62}$/, 'must be the name of a storage pool in LXD')
    .optional(),
});

export const LXD_STORAGE: StorageProvider = {
  name: 'lxd',
  kinds: ['filesystem'],
  checkAttributes: (attributes) => void poolChoice(attributes),
  pools: { 'lxd-zfs': { driver: 'zfs' }, 'lxd-btrfs': { driver: 'btrfs' } },
};

/** With no `name`, a volume goes in the pool of the instances' root disks. */
export function poolChoice(attributes: PoolAttributes = {}): {
  name: string | undefined;
  driver: string | undefined;
} {
  const { driver, 'lxd-pool': name = driver && `wisp-${driver}` } = parseAttributes(
    lxdAttributes,
    attributes,
  );
  return { name, driver };
}
