import { spawn } from 'node:child_process';
import { closeSync, readSync } from 'node:fs';
import type { Socket } from 'node:net';
import { hasCode } from '../../shared/contract/errors.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { decodeBytes } from '../../shared/contract/text/bytes.ts';
import { openFifo, streamOf } from './fifo.ts';

/** Enough reads to empty the largest pipe, and few enough that a daemon which never stops writing holds nothing up. */
const MOST_READS = 16;
/** More than is logged of a line, so that a secret which the cut would split is still recognised. */
const LINE_BYTES_KEPT = 4 * LIMITS.logLineLength;
const scratch = Buffer.allocUnsafe(64 * 1024);

/** Receives a copy of the raw output as it arrives. */
export type Copy = { add(chunk: Buffer): void };

/**
 * A hook's standard output and error, as lines in the order that they were written. It is a FIFO because
 * `>/dev/stderr` fails on a socket and truncates a file.
 */
export class HookOutput {
  /** The descriptor that the hook writes to. */
  readonly writer: number;
  readonly #reader: number;
  readonly #stream: Socket;
  readonly #onLine: (line: string) => void;
  readonly #copy: Copy | undefined;
  #partial = Buffer.alloc(0);

  constructor(path: string, onLine: (line: string) => void, copy?: Copy) {
    this.#copy = copy;
    this.#onLine = onLine;
    this.#reader = openFifo(path, 'O_RDONLY');
    this.writer = openFifo(path, 'O_WRONLY');
    this.#stream = streamOf(openFifo(path, 'O_RDONLY')).on('data', (chunk: Buffer) => this.#accept(chunk));
  }

  /** Takes in what has been written so far, and says whether anyone can still write. */
  catchUp(): boolean {
    try {
      for (let reads = 0; reads < MOST_READS; reads++) {
        const length = readSync(this.#reader, scratch);
        if (length === 0) return false;
        this.#accept(scratch.subarray(0, length));
      }
    } catch (error) {
      if (!hasCode(error, 'EAGAIN')) throw error;
    }
    return true;
  }

  /** A daemon that still holds the FIFO gets a reader of its own, so that it outlives the hook and the agent. */
  close(env: Record<string, string>): void {
    closeSync(this.writer);
    this.#stream.destroy();
    if (this.catchUp()) {
      spawn('cat', { cwd: '/', env, detached: true, stdio: [this.#reader, 'ignore', 'ignore'] })
        .on('error', (error) => this.#onLine(`cannot keep a daemon's output open: ${error.message}`))
        .unref();
    }
    closeSync(this.#reader);
    if (this.#partial.length > 0) this.#onLine(decodeBytes(this.#partial));
  }

  #accept(chunk: Buffer): void {
    this.#copy?.add(chunk);
    const bytes = Buffer.concat([this.#partial, chunk]);
    const end = bytes.lastIndexOf('\n') + 1;
    this.#partial = bytes.subarray(end, end + LINE_BYTES_KEPT);
    for (const line of decodeBytes(bytes.subarray(0, end)).split(/\r?\n/).slice(0, -1)) this.#onLine(line);
  }
}
