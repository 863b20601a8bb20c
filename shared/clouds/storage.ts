// What a type of cloud declares of storage.

import type * as z from 'zod';
import type { MachineProvider, PoolAttributes, StorageKind } from '../contract/api/schemas/storage.ts';
import { WispError } from '../contract/errors.ts';
import { listed, quote } from '../contract/text/words.ts';

export interface StorageProvider {
  /** As pools name it, such as `ebs`. It is also the name of a pool with no attributes. */
  name: string;
  kinds: StorageKind[];
  /** Throws a `WispError` unless a pool may have these attributes. */
  checkAttributes(attributes: PoolAttributes): void;
  /** The further pools that every model has. */
  pools: Record<string, PoolAttributes>;
}

export interface CloudStorage {
  /** The provider of the cloud's own volumes, which storage gets when it names no pool. */
  provider: StorageProvider;
  /** The providers that work on the cloud's machines. */
  onMachines: MachineProvider[];
}

/** For a cloud whose volumes are directories of a host. */
export const DIRECTORIES = withoutAttributes('directory', 'filesystem');

export const ON_MACHINES: Record<MachineProvider, StorageProvider> = {
  rootfs: withoutAttributes('rootfs', 'filesystem'),
  tmpfs: withoutAttributes('tmpfs', 'filesystem'),
  loop: withoutAttributes('loop', 'filesystem', 'block'),
};

function withoutAttributes(name: string, ...kinds: StorageKind[]): StorageProvider {
  return { name, kinds, checkAttributes: (attributes) => refuseOtherAttributes(attributes, []), pools: {} };
}

/** Reads a pool's attributes by a schema whose messages complete "attribute NAME ...". */
export function parseAttributes<Schema extends z.ZodObject>(
  schema: Schema,
  attributes: PoolAttributes,
): z.output<Schema> {
  refuseOtherAttributes(attributes, Object.keys(schema.shape));
  const parsed = schema.safeParse(attributes);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => `attribute "${path.join('.')}" ${message}`);
  throw new WispError('invalid-request', faults.join(', and '));
}

export function refuseOtherAttributes(attributes: PoolAttributes, known: string[]): void {
  const other = Object.keys(attributes).find((name) => !known.includes(name));
  if (other === undefined) return;
  const hint = known.length > 0 ? `It takes ${listed(known, 20)}.` : 'It takes none.';
  throw new WispError('invalid-request', `the provider has no attribute ${quote(other)}`, hint);
}
