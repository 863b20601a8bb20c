import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdtemp, readFile, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { controllerDirectories } from '../../cli/home/paths.ts';
import { hostPid } from '../../infra/local/control.ts';
import { WispClient } from '../../shared/contract/api/client.ts';
import { readStatus } from '../../shared/contract/api/paging.ts';
import type { ModelStatus, UnitStatus } from '../../shared/contract/api/schemas/status.ts';
import { shellLine } from '../../shared/contract/text/shell.ts';
import { assertCallsGranted, CALL_LOG_VARIABLE } from './iam.ts';
import { waitFor } from './wait-for.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const WISP = join(ROOT, 'dist/wisp.js');
const WAIT_MS = 60_000;

/** A string is split at spaces; use an array when an argument has one. */
export type Arguments = string | string[];

export interface RunOptions {
  /** Without it, standard input is empty. */
  stdin?: string;
  env?: Record<string, string>;
  cwd?: string;
  /** Runs on a pseudo-terminal, where both streams arrive as `stdout` and `child.stdin` is the keyboard. */
  terminal?: boolean;
}

export interface Result {
  /** Null when a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
  /** Both streams, in the order that they arrived. */
  output: string;
}

/** Retries `check` until it stops throwing, and otherwise fails with its last error. */
export function eventually<Value>(check: () => Value | Promise<Value>, timeout = WAIT_MS): Promise<Value> {
  return waitFor(check, { timeout, interval: 150 });
}

/** Every unit by name, subordinates included. */
export function unitsOf(status: ModelStatus): Record<string, UnitStatus> {
  const principals = Object.values(status.applications).flatMap(({ units }) => Object.entries(units ?? {}));
  const subordinates = principals.flatMap(([, unit]) => Object.entries(unit.subordinates ?? {}));
  return Object.fromEntries([...principals, ...subordinates]);
}

/** A command that is still running. */
export class Running {
  readonly child: ChildProcess;
  readonly result: Promise<Result>;
  readonly #text = { stdout: '', stderr: '', output: '' };

  constructor(child: ChildProcess) {
    this.child = child;
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream]?.setEncoding('utf8').on('data', (text: string) => {
        this.#text[stream] += text;
        this.#text.output += text;
      });
    }
    this.result = new Promise((resolve, reject) => {
      child.on('error', reject).on('close', (code) => resolve({ code, ...this.#text }));
    });
  }

  get output(): string {
    return this.#text.output;
  }

  async untilOutput(expected: string | RegExp): Promise<void> {
    await eventually(() => {
      const found =
        typeof expected === 'string' ? this.output.includes(expected) : expected.test(this.output);
      if (!found) throw new Error(`expected ${expected} in:\n${this.output}`);
    });
  }

  /** Sends what Ctrl-C sends. */
  interrupt(): Promise<Result> {
    this.child.kill('SIGINT');
    return this.result;
  }
}

/** The built CLI, with a WISP_HOME of its own. */
export class Cli {
  /** Holds `home`, and any files that the test wants removed with it. */
  readonly scratch: string;
  readonly home: string;
  program = WISP;
  /** Words before each command, such as those that enter a namespace. */
  launcher: string[] = [];
  /** Variables of each command. */
  environment: Record<string, string> = {};
  readonly #callLog: string;
  readonly #running = new Set<Running>();

  constructor(scratch: string) {
    this.scratch = scratch;
    this.home = join(scratch, 'home');
    this.#callLog = join(scratch, 'aws-calls.log');
  }

  start(command: Arguments, options: RunOptions = {}): Running {
    const words = [
      ...this.launcher,
      process.execPath,
      this.program,
      ...(typeof command === 'string' ? command.split(' ') : command),
    ];
    const [program, ...rest] = options.terminal ? onTerminal(words) : words;
    // Extra certificates are of no use on loopback, and reading them can double Node's start-up.
    const { WISP_MODEL: _, NODE_EXTRA_CA_CERTS: __, ...inherited } = process.env;
    const env = {
      ...inherited,
      WISP_HOME: this.home,
      TERM: 'xterm',
      [CALL_LOG_VARIABLE]: this.#callLog,
      ...this.environment,
      ...options.env,
    };
    const running = new Running(spawn(program, rest, { env, cwd: options.cwd ?? ROOT }));
    // A command may end without reading its input.
    running.child.stdin?.on('error', () => {});
    if (options.stdin !== undefined || !options.terminal) running.child.stdin?.end(options.stdin);
    this.#running.add(running);
    running.child.on('close', () => this.#running.delete(running));
    return running;
  }

  run(command: Arguments, options?: RunOptions): Promise<Result> {
    return this.start(command, options).result;
  }

  /** Like `run`, but throws unless the command exits with 0. */
  async ok(command: Arguments, options?: RunOptions): Promise<Result> {
    const result = await this.run(command, options);
    if (result.code !== 0) throw new Error(`wisp ${command} exited with ${result.code}:\n${result.output}`);
    return result;
  }

  /** Adds `--format json` and parses the output. */
  async json(command: Arguments, options?: RunOptions) {
    const words = typeof command === 'string' ? command.split(' ') : command;
    return JSON.parse((await this.ok([...words, '--format', 'json'], options)).stdout);
  }

  /** What the CLI has stored of each controller. */
  async records() {
    const text = await readFile(join(this.home, 'client.json'), 'utf8').catch((error) => {
      if (error.code !== 'ENOENT') throw error;
    });
    return text === undefined ? [] : JSON.parse(text).controllers;
  }

  /** Ends running commands, kills every local controller of this home, checks its AWS calls against the roles, and cleans up. */
  async stop(): Promise<void> {
    for (const { child } of this.#running) child.kill('SIGKILL');
    for (const { name, local } of await this.records()) {
      if (local)
        await this.ok(['kill-controller', name, '--no-prompt', '--destroy-storage', '--abandon-resources']);
    }
    try {
      if (existsSync(this.#callLog)) await assertCallsGranted(this.#callLog);
    } finally {
      await rm(this.scratch, { recursive: true, force: true });
    }
  }
}

function onTerminal(words: string[]): string[] {
  const quoted = shellLine(words);
  return ['script', '--quiet', '--return', '--command', `stty cols 160 rows 50; exec ${quoted}`, '/dev/null'];
}

export interface ControllerOptions {
  /** Default: `test`. */
  name?: string;
  /** Controller settings, such as `{ 'agent-lost-after': '2s' }`. */
  config?: Record<string, string>;
}

/** A real local controller, and the CLI of its admin. */
export class TestController extends Cli {
  name!: string;
  uuid!: string;
  url!: string;
  /** Calls the API as the admin, at far less cost than starting the CLI. */
  client!: WispClient;
  /** The local host's data. */
  dataDirectory!: string;
  /** The local cloud's machines and volumes. */
  cloudDirectory!: string;

  async bootstrap({ name = 'test', config = {} }: ControllerOptions): Promise<void> {
    // Test charms report through a shared directory, and `npm test` must run where namespaces are forbidden.
    const settings = Object.entries({ isolation: 'none', ...config }).flatMap(([key, value]) => [
      '--config',
      `${key}=${value}`,
    ]);
    await this.ok(['bootstrap', 'local', name, ...settings]);
    const [record] = await this.records();
    const directories = controllerDirectories(record.local.id, this.home);
    this.name = name;
    this.uuid = record.uuid;
    this.url = record.apiUrl;
    this.client = new WispClient({ url: record.apiUrl, token: record.token });
    this.dataDirectory = directories.data;
    this.cloudDirectory = directories.cloud;
  }

  /** Kills the controller's process as `kill -9` does. `start-controller` brings it back. */
  async crash(): Promise<void> {
    const pid = await hostPid(this.dataDirectory);
    if (!pid) throw new Error('the controller is not running');
    process.kill(pid, 'SIGKILL');
    await eventually(async () => {
      if (await hostPid(this.dataDirectory)) throw new Error('the controller still runs');
    });
  }

  status(model: string): Promise<ModelStatus> {
    return readStatus(this.client, model);
  }

  /** Waits until `accept` neither throws nor gives false, and gives that status. */
  untilStatus(model: string, accept: (status: ModelStatus) => unknown, timeout?: number) {
    return eventually(async () => {
      const status = await this.status(model);
      if (accept(status) === false) throw new Error(`still waiting on ${JSON.stringify(status, null, 1)}`);
      return status;
    }, timeout);
  }

  /** Waits until the model has units (exactly `count`, if given) and all are active and idle. */
  untilActive(model: string, count?: number) {
    return this.#untilUnits(
      model,
      count,
      (unit) => isIdle(unit) && unit['workload-status'].current === 'active',
    );
  }

  /** Waits until the model has units (exactly `count`, if given) and none has a hook to run. */
  untilIdle(model: string, count?: number) {
    return this.#untilUnits(model, count, isIdle);
  }

  #untilUnits(model: string, count: number | undefined, accept: (unit: UnitStatus) => boolean) {
    return this.untilStatus(model, (status) => {
      const units = Object.values(unitsOf(status));
      return (count === undefined ? units.length > 0 : units.length === count) && units.every(accept);
    });
  }
}

function isIdle(unit: UnitStatus): boolean {
  return unit['juju-status'].current === 'idle';
}

export async function makeScratch(): Promise<string> {
  return realpath(await mkdtemp(join(tmpdir(), 'wisp-')));
}

/** A CLI that knows no controller. Call `stop` when done. */
export async function newCli(): Promise<Cli> {
  return new Cli(await makeScratch());
}

/** Bootstraps a controller in a new WISP_HOME. Call `stop` when done. */
export async function startController(options: ControllerOptions = {}): Promise<TestController> {
  const controller = new TestController(await makeScratch());
  try {
    await controller.bootstrap(options);
  } catch (error) {
    await controller.stop();
    throw error;
  }
  return controller;
}
