import { join } from 'node:path';
import type { Input } from '../shared/contract/api/routes/index.ts';
import { unitTag } from '../shared/contract/host/juju-files.ts';
import type { AgentConfig } from '../shared/contract/host/machine-directory.ts';
import { JUJU } from '../shared/contract/host-paths.ts';
import type { Controller } from './controller.ts';
import type { LogShipper } from './log-shipper.ts';
import type { Poller } from './poller.ts';
import type { MachineStorage } from './storage/machine-storage.ts';
import type { Turns } from './waiting.ts';

/** What the units of a machine share. */
export interface Machine {
  directory: string;
  config: AgentConfig;
  controller: Controller;
  poller: Poller;
  log: LogShipper;
  storage: MachineStorage;
  /** One hook runs at a time. */
  hookTurns: Turns;
  /** One task of each execution group runs at a time. */
  groupTurns: Map<string, Turns>;
  /** Each is told of every task's end. */
  taskWatchers: Set<(report: Input<'finishTask'>) => void>;
}

export function toolsDirectory({ directory, config }: Machine): string {
  return config.ownsMachine ? join(JUJU.tools, `machine-${config.machine}`) : join(directory, 'tools');
}

export function unitsDirectory({ directory }: Machine): string {
  return join(directory, 'units');
}

/** Holds what is private to the agent. */
export function unitDirectory(machine: Machine, unit: string): string {
  return join(unitsDirectory(machine), unit.replace('/', '-'));
}

/** Holds the unit's charm and charm resources. On a machine that the agent owns, workloads can read it. */
export function unitHome(machine: Machine, unit: string): string {
  return machine.config.ownsMachine ? join(JUJU.agents, unitTag(unit)) : unitDirectory(machine, unit);
}

export function charmDirectory(machine: Machine, unit: string): string {
  return join(unitHome(machine, unit), 'charm');
}

/** Holds a run's FIFOs. Each process that the run starts is tagged with a path within it. */
export function runDirectory(machine: Machine, unit: string, run: string): string {
  return join(unitDirectory(machine, unit), `run-${run}`);
}

/** Holds the run directories of commands that belong to no unit. */
export function commandsDirectory({ directory }: Machine): string {
  return join(directory, 'commands');
}

export function commandDirectory(machine: Machine, run: string): string {
  return join(commandsDirectory(machine), `run-${run}`);
}
