import pLimit from 'p-limit';
import { formatBytes } from '../../shared/contract/limits.ts';
import type { HostDisk } from '../../shared/contract/stack/wiring.ts';
import { SECOND } from '../../shared/contract/text/duration.ts';
import type { Database } from './database.ts';
import { logFault, type Observer } from './observer.ts';
import { isOutOfRoom, RESERVE_BYTES, type Reserve, WORKING_ROOM } from './reserve.ts';

const TENDING_INTERVAL = SECOND;
/** Outlasts the time between two sweeps, each of which asks for room again while a removal is unfinished. */
const LENDING_TIME = 90 * SECOND;

/** Watches the controller's disk: lends the reserve to removals, and reopens the database once it can write again. */
export class Disk implements HostDisk {
  readonly #directory: string;
  readonly #database: Database;
  readonly #reserve: Reserve;
  readonly #observer: Observer;
  readonly #inTurn = pLimit(1);
  #lendsUntil = 0;
  #onRecovery: () => unknown = () => {};

  constructor(directory: string, database: Database, reserve: Reserve, observer: Observer) {
    this.#directory = directory;
    this.#database = database;
    this.#reserve = reserve;
    this.#observer = observer;
  }

  /** Resolves once the reserve is as whole as the disk allows. */
  async watch(onRecovery: () => unknown): Promise<void> {
    this.#onRecovery = onRecovery;
    await this.#reserve.tidy();
    await this.#tend();
    setInterval(() => this.#inTurn.activeCount === 0 && this.#tend(), TENDING_INTERVAL).unref();
  }

  async troubles(): Promise<string[]> {
    // The database is reopened first, so that a command right after room was made is not refused.
    if (this.#database.failure !== undefined) await this.#tend();
    const { failure } = this.#database;
    const disk = `the disk that holds ${this.#directory}`;
    if (isOutOfRoom(failure) || (await this.#reserve.isDiskFull().catch(() => false))) {
      const advice = `Free ${formatBytes(RESERVE_BYTES + WORKING_ROOM)} there, and all resumes by itself.`;
      const reserve = (await this.#reserve.isUsedUp())
        ? 'its reserve for removals is used up'
        : 'has room only for removals';
      return [`${disk} is full, and ${reserve}. ${advice}`];
    }
    if (failure === undefined) return [];
    return [`${disk} cannot be written to (${failure}). The controller resumes once it can.`];
  }

  async makeRoom(): Promise<void> {
    // Lending ahead of need would give the reserve to whatever is filling the disk.
    if (!(await this.#isTroubled())) return;
    this.#lendsUntil = performance.now() + LENDING_TIME;
    if (await this.#isShort()) await this.#tend();
  }

  async #isTroubled(): Promise<boolean> {
    return this.#database.failure !== undefined || (await this.#reserve.isDiskFull());
  }

  /** Unlike `#isTroubled`, it counts the room that the reserve has lent. */
  async #isShort(): Promise<boolean> {
    return this.#database.failure !== undefined || !(await this.#reserve.reportsWorkingRoom());
  }

  #tend(): Promise<void> {
    return this.#inTurn(async () => {
      if (!(await this.#isTroubled())) {
        this.#lendsUntil = 0;
        return this.#reserve.refill();
      }
      if (!(await this.#isShort())) return;
      if (performance.now() < this.#lendsUntil) await this.#reserve.lend();
      // A database that stays open still serves reads, and one that fails to reopen does not.
      if (this.#database.failure === undefined || !(await this.#reserve.hasWorkingRoom())) return;
      await this.#reserve.ensuring(() => this.#database.reopen());
      this.#onRecovery();
    }).catch((error) => logFault(this.#observer, 'cannot recover the disk', error));
  }
}
