import type { DeviceAddress } from '../../contract/api/schemas/machine-report.ts';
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
  /** Set for a host that a user enrolled. Such a machine is on the manual cloud, whatever its model's cloud is. */
  enrolled?: boolean;
  /** Set if its agent mounts storage of every kind. Any other mounts only disks. See `agentCanMount`. */
  mounts?: boolean;
  /** What its agent last reported. */
  boot?: string | undefined;
  addresses?: DeviceAddress[] | undefined;
  /** The address that it was known by, while neither that nor a new one is on that device. */
  lostAddress?: DeviceAddress | undefined;
  /** How often its address has changed. */
  moves?: number | undefined;
  removal?: Removal;
}

/** An agent's last heartbeat, and the end of its lease. Empty until the agent's first poll. */
export interface Presence {
  heardAt?: number;
  leaseUntil?: number;
  /** Until when a leader on the machine is safe from its followers. Stored, as the setting may since have been lowered. */
  leadsUntil?: number;
}

/** A machine's latest WebSocket. It does not prove that the agent is alive: a connection can end unnoticed. */
export interface Connection {
  model: string;
  machine: string;
  id: string;
  connectedAt: number;
}

export const machines = new ModelCollection<Machine>('model', 'machine');
export const presences = new ModelCollection<Presence>('presence', 'machine');

/** Keyed by machine id, so a machine has at most one connection, which is deleted with the machine. */
export const connections = new ModelCollection<Connection>('data', 'connection');
