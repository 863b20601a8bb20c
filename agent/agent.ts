import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { PolledTask } from '../shared/contract/api/schemas/polled-task.ts';
import { messageOf } from '../shared/contract/errors.ts';
import { ifMissing, removeTree } from '../shared/contract/host/files.ts';
import { removeUnitHome, unitHomesOf } from '../shared/contract/host/juju-files.ts';
import type { AgentConfig } from '../shared/contract/host/machine-directory.ts';
import { removeUnmounted } from '../shared/contract/host/mounts.ts';
import { endProcesses, taggedWithin } from '../shared/contract/host/processes.ts';
import { isInstalled } from '../shared/contract/host/uninstall.ts';
import { Controller } from './controller.ts';
import { furnish } from './furnish.ts';
import { uninstall, volumeDiscarder } from './host.ts';
import { serveJujuExec } from './juju/exec-server.ts';
import { LogShipper } from './log-shipper.ts';
import {
  commandDirectory,
  commandsDirectory,
  type Machine,
  runDirectory,
  unitDirectory,
  unitHome,
  unitsDirectory,
} from './machine.ts';
import { keepReporting } from './machine-report.ts';
import { type ActivePoll, Poller } from './poller.ts';
import { report } from './report.ts';
import { MachineStorage } from './storage/machine-storage.ts';
import { serveCommand } from './task/machine-command.ts';
import { serveUnit } from './unit.ts';
import { backoffMs, pause, Turns } from './waiting.ts';

const LONGEST_CLEANUP_RETRY_MS = 60_000;

interface Served {
  stop: AbortController;
  stopped: Promise<void>;
}

/**
 * Runs the units that each poll lists. It deletes nothing unless a poll omits a unit, or says that the machine
 * is removed.
 */
export class Agent {
  readonly #machine: Machine;
  readonly #units = new Map<string, Served>();
  readonly #discard: ReturnType<typeof volumeDiscarder>;
  #keepsWorkloads = false;
  readonly #commands = new Map<number, Served>();
  readonly #removed = new AbortController();
  #started = false;
  #cleanupDue = false;
  #cleaning = false;

  constructor(directory: string, config: AgentConfig) {
    const controller = new Controller(directory, config);
    const poller = new Poller(controller, config);
    const log = new LogShipper(controller);
    this.#machine = {
      directory,
      config,
      controller,
      poller,
      log,
      storage: new MachineStorage(directory, (message) => this.#warn(message)),
      hookTurns: new Turns(),
      groupTurns: new Map(),
      taskWatchers: new Set(),
    };
    this.#discard = volumeDiscarder(this.#machine);
  }

  /** Ends when the machine has been removed. */
  async run(): Promise<void> {
    const tombstone = await this.#machine.poller.run((poll) => this.#follow(poll));
    report('the machine has been removed');
    this.#removed.abort();
    this.#keepsWorkloads = tombstone.keepInstance;
    const served = [...this.#units.values(), ...this.#commands.values()];
    for (const { stop } of served) stop.abort();
    await Promise.all(served.map(({ stopped }) => stopped));
    await this.#machine.storage.settled();
    if (isInstalled(this.#machine.directory)) return uninstall(this.#machine, tombstone);
    if (tombstone.keepInstance) return;
    await endProcesses(taggedWithin(unitsDirectory(this.#machine)));
    await endProcesses(taggedWithin(commandsDirectory(this.#machine)));
    await removeUnmounted(this.#machine.directory);
  }

  #follow(poll: ActivePoll): void {
    this.#keepsWorkloads = poll.keepInstance === true;
    void this.#machine.storage.follow(poll);
    void this.#discard(poll.discard);
    const listed = new Set(poll.units.map(({ name }) => name));
    if (!this.#started) this.#start(poll);
    for (const name of listed) if (!this.#units.has(name)) this.#serve(name);
    for (const [name, { stop }] of this.#units) if (!listed.has(name)) stop.abort();
    for (const task of this.#machine.poller.tasks())
      if (task.unit === undefined && !this.#commands.has(task.id)) this.#serveCommand(task);
    if (!this.#started) void this.#cleanUp();
    this.#started = true;
  }

  /** Nothing is written to the host before a poll has confirmed that the machine still exists. */
  #start(poll: ActivePoll): void {
    const [machine, { signal }] = [this.#machine, this.#removed];
    const restored = machine.storage.restore();
    void machine.hookTurns.take(undefined, async () => {
      await restored;
      await this.#endAbandonedRuns(poll);
      if (!machine.config.ownsMachine) return;
      await Promise.all([serveJujuExec(machine, signal), furnish(machine)]).catch((error) =>
        this.#warn(`cannot set up juju-exec: ${messageOf(error)}`),
      );
    });
    void keepReporting(machine, signal);
  }

  #serve(name: string): void {
    const stop = new AbortController();
    const stopped = serveUnit(this.#machine, name, stop.signal).then(() => {
      this.#units.delete(name);
      void this.#cleanUp();
    });
    this.#units.set(name, { stop, stopped });
  }

  #serveCommand(task: PolledTask): void {
    const stop = new AbortController();
    const stopped = serveCommand(this.#machine, task, stop.signal).then(() => {
      this.#commands.delete(task.id);
    });
    this.#commands.set(task.id, { stop, stopped });
  }

  /**
   * Kills what the previous agent left running: a hook must not run beside its own retry, nor a task after it
   * has failed.
   */
  async #endAbandonedRuns({ units, tasks = [] }: ActivePoll): Promise<void> {
    for (const { unit, run } of [...units.map(({ name, run }) => ({ unit: name, run })), ...tasks]) {
      if (run === undefined) continue;
      const directory = unit ? runDirectory(this.#machine, unit, run) : commandDirectory(this.#machine, run);
      await endProcesses(taggedWithin(directory))
        .then(() => removeTree(directory))
        .catch((error) =>
          this.#warn(`cannot end an interrupted run of ${unit ?? 'a command'}: ${messageOf(error)}`),
        );
    }
  }

  async #cleanUp(): Promise<void> {
    this.#cleanupDue = true;
    if (this.#cleaning) return;
    this.#cleaning = true;
    for (let failures = 0; this.#cleanupDue; ) {
      this.#cleanupDue = false;
      await this.#clearRemovedUnits().catch(async (error) => {
        if (failures === 0) this.#warn(`cannot clean up after a removed unit: ${messageOf(error)}`);
        this.#cleanupDue = true;
        await pause(backoffMs(failures++, LONGEST_CLEANUP_RETRY_MS));
      });
    }
    this.#cleaning = false;
  }

  /** Works from what is on the host, so it also finds units that were removed while no agent ran. */
  async #clearRemovedUnits(): Promise<void> {
    const root = unitsDirectory(this.#machine);
    // Asked afresh for each path, because a unit may arrive in the meantime.
    const isRemoved = (path: string): boolean =>
      !this.#keepsWorkloads &&
      taggedWithin(root)(path) &&
      ![...this.#units.keys()].some((name) => taggedWithin(unitDirectory(this.#machine, name))(`${path}/`));
    const faults: unknown[] = [];
    await endProcesses(isRemoved).catch((error) => faults.push(error));
    for (const name of (await readdir(root).catch(ifMissing)) ?? []) {
      if (isRemoved(join(root, name)))
        await removeTree(join(root, name)).catch((error) => faults.push(error));
    }
    for (const home of this.#machine.config.ownsMachine ? await unitHomesOf(this.#machine.directory) : []) {
      const isServed = [...this.#units.keys()].some((name) => unitHome(this.#machine, name) === home);
      if (!isServed && !this.#keepsWorkloads) await removeUnitHome(home).catch((error) => faults.push(error));
    }
    if (faults.length > 0) throw faults[0];
  }

  #warn(message: string): void {
    this.#machine.log.add({ level: 'WARNING', source: 'agent', message });
  }
}
