import { closeSync, existsSync, readFileSync, rmSync, writeFileSync, writeSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { formatBytes, LIMITS } from '../../shared/contract/limits.ts';
import { decodeBytes, encodeBytes } from '../../shared/contract/text/bytes.ts';
import { openFifo, streamOf } from '../process/fifo.ts';
import type { ToolReply, ToolRequest } from '../tools/index.ts';

type Handler = (request: ToolRequest) => Promise<ToolReply>;

const REQUEST = /^(\d+) (call|read|unreadable)$/;
const CALLS_KEPT = 50;

/**
 * Answers the shims of one run; shim.ts describes the exchange. Its files are small and local, so they are read
 * and written synchronously, which takes a fraction of the time.
 */
export class ToolServer {
  static readonly FIFOS = ['requests', 'alive'];
  readonly #directory: string;
  readonly #requests: Socket;
  /** By pid, the calls that wait for their shim to read a file. */
  readonly #reading = new Map<string, (read: boolean) => void>();
  /** The pids of the calls that were answered, oldest first. Their shims may still be reading their files. */
  readonly #answered = new Set<string>();
  #alive: number | undefined;

  constructor(directory: string) {
    this.#directory = directory;
    this.#alive = openFifo(join(directory, 'alive'), 'O_RDWR');
    try {
      this.#requests = streamOf(openFifo(join(directory, 'requests'), 'O_RDWR'));
    } catch (error) {
      closeSync(this.#alive);
      throw error;
    }
  }

  serve(handle: Handler): void {
    createInterface({ input: this.#requests }).on('line', (line) => {
      const [, pid, verb] = REQUEST.exec(line) ?? [];
      if (pid === undefined) return;
      // When a call cannot be answered, as when the directory has vanished, closing fails it and all others.
      if (verb === 'call') this.#answer(pid, handle).catch(() => this.close());
      else this.#reading.get(pid)?.(verb === 'read');
    });
  }

  close(): void {
    if (this.#alive !== undefined) closeSync(this.#alive);
    this.#alive = undefined;
    this.#requests.destroy();
  }

  async #answer(pid: string, handle: Handler): Promise<void> {
    const [name = '', ...args] = decodeBytes(this.#take(pid, 'args')).split('\0').slice(0, -1);
    const { code, text, path } = await handle({
      name,
      args,
      readFile: (path) => this.#readThroughShim(pid, path),
    });
    // The shim has already been told that its hook is over, and the files are about to go.
    if (this.#alive === undefined) return;
    this.#retire(pid);
    if (text === '' && path === undefined) return this.#send(pid, `exit ${code}`);
    const stream = code === 0 ? 'out' : 'err';
    writeFileSync(this.#file(pid, stream), encodeBytes(text));
    if (path !== undefined) writeFileSync(this.#file(pid, 'path'), `${path}\n`);
    this.#send(pid, `${path === undefined ? stream : 'save'} ${code}`);
  }

  /** Deletes the files of old calls, so that a hook which calls tools without end does not fill the disk. */
  #retire(pid: string): void {
    this.#answered.delete(pid);
    this.#answered.add(pid);
    for (const oldest of this.#answered) {
      if (this.#answered.size <= CALLS_KEPT) return;
      this.#answered.delete(oldest);
      // Its shim may be slow, or its pid may be a new call's.
      if (existsSync(`/proc/${oldest}`)) continue;
      for (const kind of ['reply', 'out', 'err', 'path', 'in'])
        rmSync(this.#file(oldest, kind), { force: true });
    }
  }

  /** Only the caller knows what `-`, a relative path or /dev/fd/63 means. */
  async #readThroughShim(pid: string, path: string): Promise<Buffer> {
    writeFileSync(this.#file(pid, 'path'), `${path}\n`);
    const read = await new Promise<boolean>((resolve) => {
      this.#reading.set(pid, resolve);
      this.#send(pid, 'read');
    });
    this.#reading.delete(pid);
    if (!read)
      throw new Error(
        this.#take(pid, 'err')
          .toString()
          .replace(/^head: /, '')
          .trim(),
      );
    const content = this.#take(pid, 'in');
    if (content.length <= LIMITS.requestBytes) return content;
    throw new Error(`the input is larger than the limit of ${formatBytes(LIMITS.requestBytes)}`);
  }

  #send(pid: string, line: string): void {
    // Opened for reading too, so that a shim that was killed is no fault.
    const reply = openFifo(this.#file(pid, 'reply'), 'O_RDWR');
    try {
      writeSync(reply, `${line}\n`);
    } finally {
      closeSync(reply);
    }
  }

  #take(pid: string, kind: string): Buffer {
    const content = readFileSync(this.#file(pid, kind));
    rmSync(this.#file(pid, kind));
    return content;
  }

  #file(pid: string, kind: string): string {
    return join(this.#directory, `${pid}.${kind}`);
  }
}
