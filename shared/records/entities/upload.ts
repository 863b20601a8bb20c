import type { Archive } from '../../kernel/context.ts';
import { ModelCollection } from '../../kernel/store/collection.ts';

/** An uploaded charm or charm resource. It belongs to at most one application, so it needs no reference count. */
interface Upload extends Archive {
  /** Until when an application may claim the upload. Absent once one has. */
  expiresAt?: number | undefined;
  application?: string;
}

export interface CharmResourceFile extends Archive {
  name: string;
  /** The id of the file's upload. */
  id: string;
  /** Only for a charm resource from Charmhub. */
  revision?: number | undefined;
  user: string;
  attachedAt: number;
}

export const uploads = new ModelCollection<Upload>('data', 'charm');

/** Keyed by application. There is no record for an application without charm resources. */
export const charmResourceFiles = new ModelCollection<CharmResourceFile[]>('data', 'resource-files');

export function blobPrefix(model: string): string {
  return `models/${model}/`;
}

export function uploadBlob(model: string, id: string): string {
  return `${blobPrefix(model)}charms/${id}`;
}
