import { join } from 'node:path';
import type { AgentConfig } from '../shared/contract/host/machine-directory.ts';
import type { Controller } from './controller.ts';
import type { LogShipper } from './log-shipper.ts';
import type { Poller } from './poller.ts';
import type { Turns } from './waiting.ts';

/** What the units of a machine share. */
export interface Machine {
  directory: string;
  config: AgentConfig;
  controller: Controller;
  poller: Poller;
  log: LogShipper;
  /** One hook runs at a time. */
  hookTurns: Turns;
  /** One task of each execution group runs at a time. */
  groupTurns: Map<string, Turns>;
}

export function toolsDirectory({ directory }: Machine): string {
  return join(directory, 'tools');
}

export function unitsDirectory({ directory }: Machine): string {
  return join(directory, 'units');
}

export function unitDirectory(machine: Machine, unit: string): string {
  return join(unitsDirectory(machine), unit.replace('/', '-'));
}

export function charmDirectory(machine: Machine, unit: string): string {
  return join(unitDirectory(machine, unit), 'charm');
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
