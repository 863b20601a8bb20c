import * as z from 'zod';

export const storageKind = z.enum(['filesystem', 'block']);
export type StorageKind = z.infer<typeof storageKind>;

/** The providers whose storage a machine's agent makes, from that machine's own disk or memory. */
export const MACHINE_PROVIDERS = ['rootfs', 'tmpfs', 'loop'] as const;
export type MachineProvider = (typeof MACHINE_PROVIDERS)[number];

/** A pool's settings, which only its provider reads. */
export type PoolAttributes = Record<string, string>;

/** A disk that the cloud has attached. It is at the first of `devices` that exists. */
const disk = z.object({
  devices: z.array(z.string()),
  /** No charm has had it yet, so it may be formatted if it shows no file system. */
  unused: z.boolean(),
});
export type Disk = z.infer<typeof disk>;

/** What the agent puts at the location of storage that is not a disk. */
const storageSource = z.discriminatedUnion('type', [
  /** The cloud mounts the volume at `directory`, which may be the location itself. */
  z.object({ type: z.literal('cloud'), directory: z.string() }),
  /** A volume of an enrolled host. Like the storage below, it is made only while no charm has had it. */
  z.object({ type: z.literal('host'), directory: z.string(), unused: z.boolean() }),
  z.object({ type: z.enum(MACHINE_PROVIDERS), sizeMib: z.number(), unused: z.boolean() }),
]);
export type StorageSource = z.infer<typeof storageSource>;

/** A storage instance as a hook finds it. With neither `disk` nor `source`, the agent has nothing to mount. */
export const attachedStorage = z.object({
  id: z.string(),
  kind: storageKind,
  /** A mount point, or the path of a device. That of a disk is the first of its `devices` that exists. */
  location: z.string(),
  disk: disk.optional(),
  source: storageSource.optional(),
});
export type AttachedStorage = z.infer<typeof attachedStorage>;
