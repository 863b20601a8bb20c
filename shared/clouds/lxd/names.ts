// What things are called in LXD, and where they are.

import * as z from 'zod';
import type { ConfigValues } from '../../contract/api/schemas/charm.ts';
import type { ResourceRef } from '../../records/entities/resource.ts';
import type { ResourceSpec } from '../cloud.ts';

const DEFAULT_PROJECT = 'default';
/** Newer releases allow a profile's name 64 characters, and the rest of one takes up to 32. */
const LONGEST_PART = 30;

const payload = z.object({
  project: z.string().default(DEFAULT_PROJECT),
  name: z.string().optional(),
  /** A volume's pool. */
  pool: z.string().optional(),
});
export type Payload = z.output<typeof payload>;

export function payloadOf(resource: ResourceRef): Payload {
  return payload.parse(resource.payload ?? {});
}

export function projectOf(config: ConfigValues = {}): string {
  return String(config.project || DEFAULT_PROJECT);
}

export function nameFor(spec: ResourceSpec): string {
  const prefix = `wisp-${spec.modelUuid.slice(-6)}`;
  if (spec.kind === 'machine') return `${prefix}-${spec.agent.machine}`;
  return spec.kind === 'volume'
    ? `${prefix}-volume-${spec.id}`
    : `${prefix}-model-${shortened(spec.modelName)}`;
}

/** A volume is attached as a device of its own name. */
export function isVolumeName(name: string): boolean {
  return /^wisp-[\da-f]{6}-volume-/.test(name);
}

export function shortened(name: string): string {
  return name.slice(0, LONGEST_PART);
}

export function locationOf(name: string, project: string): string {
  return project === DEFAULT_PROJECT ? name : `${name} in project ${project}`;
}

export function lxcCommand(project: string, ...words: string[]): string {
  return ['lxc', ...words, ...(project === DEFAULT_PROJECT ? [] : ['--project', project])].join(' ');
}
