import type { CloudFactory } from '../clouds/cloud.ts';
import type { CloudType } from '../contract/api/schemas/cloud.ts';
import type { Blobs, Context, KeyedContext, Schedules, Sockets, Workflows } from '../kernel/context.ts';
import type { CloudDefinition } from '../records/entities/cloud.ts';

export interface CloudContext extends KeyedContext {
  builtInClouds: CloudDefinition[];
  clouds: Partial<Record<CloudType, CloudFactory>>;
}

/** `clouds` is empty but in the function that serves the routes with `reachesCloud`. */
export interface ApiContext extends CloudContext {
  blobs: Blobs;
  adminSecret(): Promise<string>;
  /** Where agents listen for wake-ups. */
  socketUrl?: string;
}

export interface WorkerContext extends CloudContext {
  blobs: Blobs;
  workflows: Workflows;
  schedules: Schedules;
  sockets: Sockets;
}

export interface DestroyContext extends Context {
  blobs: Blobs;
}
