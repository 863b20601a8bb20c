import { randomBytes } from 'node:crypto';
import { readdir, rm, stat, statfs, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../shared/contract/errors.ts';
import { ifMissing, makeDirectories, syncDirectory } from '../../shared/contract/host/files.ts';
import { MIB } from '../../shared/contract/limits.ts';

/** Enough for LevelDB's largest compaction, which writes its output before it deletes its input. */
export const RESERVE_BYTES = 32 * MIB;
/** Enough to reopen the database, which rewrites up to 4 MiB of its log, and to run hooks. */
export const WORKING_ROOM = 8 * MIB;
/** Many small files, so that the reserve holds inodes too. */
const PIECE_BYTES = MIB / 2;
const PIECES = Array.from({ length: RESERVE_BYTES / PIECE_BYTES }, (_, index) => String(index));
const WORKING_PIECES = PIECES.slice(0, WORKING_ROOM / PIECE_BYTES);

/** LevelDB gives only the C library's words. */
const NO_ROOM = /no space left on device|disk quota exceeded|EDQUOT/i;

export function isOutOfRoom(error: unknown): boolean {
  return NO_ROOM.test(messageOf(error));
}

/** Files that only take up room, and are deleted when a removal needs it. */
export class Reserve {
  readonly #directory: string;
  readonly #pieces: string;
  readonly #probe: string;

  constructor(directory: string) {
    this.#directory = directory;
    this.#pieces = join(directory, 'reserve');
    this.#probe = join(directory, 'probe');
  }

  /** A crash may leave a probe, and pieces that are short. */
  async tidy(): Promise<void> {
    await rm(this.#probe, { recursive: true, force: true });
    for (const name of await this.#held()) {
      const path = join(this.#pieces, name);
      if ((await stat(path)).size < PIECE_BYTES) await rm(path);
    }
  }

  /** Whether the disk lacks room to work in, not counting what the reserve has lent to it. */
  async isDiskFull(): Promise<boolean> {
    const lent = PIECES.length - (await this.#held()).length;
    return !(await this.#reportsRoomFor(lent + WORKING_PIECES.length));
  }

  async isUsedUp(): Promise<boolean> {
    return (await this.#held()).length === 0;
  }

  async refill(): Promise<void> {
    const held = await this.#held();
    if (held.length === PIECES.length) return;
    await writePieces(
      this.#pieces,
      PIECES.filter((name) => !held.includes(name)),
    );
  }

  /** Deletes pieces until there is room to work in, or none is left. */
  async lend(): Promise<void> {
    while (!(await this.hasWorkingRoom()) && (await this.#release()));
  }

  /** Runs `write`, and once more with lent room if the disk is full. */
  async ensuring<Result>(write: () => Promise<Result>): Promise<Result> {
    try {
      return await write();
    } catch (error) {
      if (!isOutOfRoom(error)) throw error;
      await this.lend();
      return write();
    }
  }

  /** Tries it, because the disk's own figures leave out quotas and the blocks that only root may use. */
  async hasWorkingRoom(): Promise<boolean> {
    try {
      await writePieces(this.#probe, WORKING_PIECES);
      return true;
    } catch (error) {
      if (isOutOfRoom(error)) return false;
      throw error;
    } finally {
      await rm(this.#probe, { recursive: true, force: true });
    }
  }

  reportsWorkingRoom(): Promise<boolean> {
    return this.#reportsRoomFor(WORKING_PIECES.length);
  }

  async #reportsRoomFor(pieces: number): Promise<boolean> {
    const { bavail, bsize, files, ffree } = await statfs(this.#directory);
    // A file system that makes inodes on demand reports none at all.
    return bavail * bsize >= pieces * PIECE_BYTES && (files === 0 || ffree > pieces);
  }

  async #held(): Promise<string[]> {
    return (await readdir(this.#pieces).catch(ifMissing)) ?? [];
  }

  async #release(): Promise<boolean> {
    const names = (await this.#held()).slice(0, WORKING_PIECES.length / 2);
    if (names.length === 0) return false;
    for (const name of names) await rm(join(this.#pieces, name), { force: true });
    // A journalling file system hands out freed blocks only once the deletion is committed.
    await syncDirectory(this.#pieces);
    return true;
  }
}

async function writePieces(directory: string, names: string[]): Promise<void> {
  makeDirectories(directory);
  // Zeros would take no room where the file system compresses.
  const noise = randomBytes(PIECE_BYTES);
  for (const name of names) {
    await writeFile(join(directory, name), noise).catch(async (error) => {
      await rm(join(directory, name), { force: true });
      throw error;
    });
  }
}
