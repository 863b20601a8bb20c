import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { listProcesses } from '../../shared/contract/host/processes.ts';
import { MINUTE } from '../../shared/contract/text/duration.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const WISP = 'dist/wisp.js';
const PATIENCE = 2 * MINUTE;

/** Runs the real CLI in one WISP_HOME. Once `signal` is aborted, it starts nothing but clean-up. */
export class Session {
  readonly #home: string;
  readonly #signal: AbortSignal;
  readonly #environment: NodeJS.ProcessEnv;

  constructor(home: string, signal: AbortSignal) {
    this.#home = home;
    this.#signal = signal;
    this.#environment = { ...process.env, WISP_HOME: home, WISP_MODEL: '' };
  }

  /** Echoes a command and runs it. */
  async show(command: string, expectedExit = 0): Promise<void> {
    this.#signal.throwIfAborted();
    await this.#run(command, expectedExit, this.#signal);
  }

  /** Like `show`, but Ctrl-C does not reach it. */
  showToTheEnd(command: string): Promise<void> {
    return this.#run(command, 0);
  }

  async read<Value>(command: string): Promise<Value> {
    const words = [WISP, ...command.split(' '), '--format', 'json'];
    const { stdout } = await promisify(execFile)(process.execPath, words, {
      cwd: ROOT,
      env: this.#environment,
    });
    return JSON.parse(stdout);
  }

  async until<Value>(goal: string, command: string, reached: (value: Value) => boolean): Promise<void> {
    console.log(`(waiting until ${goal})`);
    const deadline = Date.now() + PATIENCE;
    while (!reached(await this.read<Value>(command))) {
      if (Date.now() > deadline) throw new Error(`gave up waiting until ${goal}`);
      await sleep(400, undefined, { signal: this.#signal });
    }
  }

  /** Agents and workloads carry their machine's tag, and a controller names its directory as an argument. */
  async survivors(): Promise<number[]> {
    const found: number[] = [];
    for (const { pid, tag = '' } of await listProcesses()) {
      const commandLine = await readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '');
      if (`${tag} ${commandLine}`.includes(`${this.#home}/`)) found.push(pid);
    }
    return found;
  }

  /** Each command has a process group of its own, so it is interrupted once, from here, and always awaited. */
  async #run(command: string, expectedExit: number, signal?: AbortSignal): Promise<void> {
    console.log(`\n$ wisp ${command}`);
    const child = spawn(process.execPath, [WISP, ...command.split(' ')], {
      cwd: ROOT,
      env: this.#environment,
      stdio: ['ignore', 'inherit', 'inherit'],
      detached: true,
    });
    const interrupt = (): boolean => child.kill('SIGINT');
    signal?.addEventListener('abort', interrupt);
    const [code] = await once(child, 'close').finally(() => signal?.removeEventListener('abort', interrupt));
    if (code !== expectedExit) throw new Error(`"wisp ${command}" exited with ${code}, not ${expectedExit}`);
  }
}
