import { ModelCollection } from '../../kernel/store/collection.ts';
import type { Removal } from './removal.ts';
import type { MachineWishes } from './resource.ts';
import type { OpenTask } from './task.ts';

export interface Machine extends MachineWishes {
  id: string;
  createdAt: number;
  resource: string;
  /** On Kubernetes, the name of its pod. */
  pod?: string | undefined;
  units: string[];
  tasks?: OpenTask[] | undefined;
  /** Set for an existing host, which is on the manual cloud whatever the model's. */
  enrolled?: boolean;
  removal?: Removal;
}

/** Empty until the agent's first poll. */
export interface Presence {
  heardAt?: number;
  leaseUntil?: number;
}

export const machines = new ModelCollection<Machine>('model', 'machine');
export const presences = new ModelCollection<Presence>('presence', 'machine');

/** A machine's latest WebSocket. It proves nothing about the machine: a connection can end unannounced. */
export interface Connection {
  model: string;
  machine: string;
  id: string;
  connectedAt: number;
}

/** By machine, so there is at most one for each, and it goes with that machine. */
export const connections = new ModelCollection<Connection>('data', 'connection');
