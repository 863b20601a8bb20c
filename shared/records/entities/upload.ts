import type { Archive } from '../../kernel/context.ts';
import { ModelCollection } from '../../kernel/store/collection.ts';

/** An uploaded charm or resource. It belongs to one application at most, so nothing has to count its users. */
export interface Charm extends Archive {
  /** Until when it can be deployed. Absent once it has been. */
  expiresAt?: number | undefined;
  application?: string;
}

export const charms = new ModelCollection<Charm>('data', 'charm');

export function blobPrefix(model: string): string {
  return `models/${model}/`;
}

export function charmBlob(model: string, id: string): string {
  return `${blobPrefix(model)}charms/${id}`;
}

export interface CharmResourceFile extends Archive {
  name: string;
  /** Of its upload. */
  id: string;
  /** Only of one from Charmhub. */
  revision?: number | undefined;
  user: string;
  attachedAt: number;
}

/** By application. Absent when it has none. */
export const charmResourceFiles = new ModelCollection<CharmResourceFile[]>('data', 'resource-files');
