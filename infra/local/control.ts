// Starts, finds and stops the background host. The CLI bundles this file, so its imports stay light.

import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { chmod, open, readFile, realpath } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { hasCode, WispError } from '../../shared/contract/errors.ts';
import { makePrivateDirectory } from '../../shared/contract/host/files.ts';
import { formatDuration, MINUTE, SECOND } from '../../shared/contract/text/duration.ts';
import { distPath } from '../dist.ts';
import { LOGICAL_IDS } from '../names.ts';
import { type DataFiles, logPath, readDataFile } from './directory.ts';
import { CALL_LOG_VARIABLE, CONCURRENCY_VARIABLE, userVariables } from './environment.ts';

export interface ListenAddress {
  host: string;
  port?: number | undefined;
}

export interface TlsEndpoint {
  apiUrl: string;
  caCert: string;
}

export interface HostOptions {
  directory: string;
  /** Stored for later starts. The first start picks a free port if none is given. */
  port?: number | undefined;
  /** Where it also listens, with TLS. Stored for later starts; false turns it off. */
  listen?: ListenAddress | false | undefined;
  /** The socket of the LXD that is to be the default cloud. Stored for later starts. */
  lxdSocket?: string | undefined;
  /** Starts the host only to answer a question: on any free port and with no TLS. It stores no setting and restarts no agent. */
  aside?: boolean | undefined;
  /** Values by template parameter name, laid over the stored ones and stored for later starts. */
  parameters?: Record<string, string> | undefined;
}

export interface HostEndpoints {
  apiUrl: string;
  tls?: TlsEndpoint | undefined;
}

export interface RunningHost extends HostEndpoints {
  pid: number;
}

/** What a starting host tells the process that spawned it. */
export type StartReport = HostEndpoints | { cause: string; hint: string | undefined };

const HOST_BUNDLE = 'host.js';
const START_TIMEOUT = 2 * MINUTE;
const STOP_GRACE = 5 * SECOND;
const REAP_TIME = SECOND / 4;
const KILL_TIMEOUT = 30 * SECOND;

/** Returns when the host serves requests. A failure's message is its cause. */
export async function startHost(options: HostOptions): Promise<RunningHost> {
  await makePrivateDirectory(options.directory);
  await chmod(options.directory, 0o700);
  const directory = await realpath(options.directory);
  const running = await hostPid(directory);
  if (running !== undefined) {
    throw new WispError('refused', `a controller is already running on ${directory} (process ${running})`);
  }
  const log = await open(logPath(directory), 'a', 0o600);
  const child = spawn(process.execPath, [distPath(HOST_BUNDLE), directory], {
    cwd: directory,
    detached: true,
    env: {
      ...userVariables(),
      [CALL_LOG_VARIABLE]: process.env[CALL_LOG_VARIABLE],
      [CONCURRENCY_VARIABLE]: process.env[CONCURRENCY_VARIABLE],
    },
    stdio: ['ignore', log.fd, log.fd, 'ipc'],
  });
  try {
    return await whenReady(child, { ...options, directory });
  } finally {
    if (child.connected) child.disconnect();
    child.unref();
    await log.close();
  }
}

/** A failure is reported only once the child is gone, so that the caller may start again at once. */
function whenReady(child: ChildProcess, options: HostOptions): Promise<RunningHost> {
  const seeLog = `See ${logPath(options.directory)}.`;
  let failure: WispError | undefined;
  const timer = setTimeout(() => {
    const cause = `the controller was not ready after ${formatDuration(START_TIMEOUT)}`;
    failure = new WispError('internal', cause, seeLog);
    child.kill('SIGKILL');
  }, START_TIMEOUT);
  return new Promise<RunningHost>((resolve, reject) => {
    child.on('error', reject);
    child.once('message', (report: StartReport) => {
      if ('apiUrl' in report) return resolve({ ...report, pid: Number(child.pid) });
      failure = new WispError('refused', report.cause, report.hint);
    });
    child.once('close', (code, signal) => {
      const ending = signal ?? `exit code ${code}`;
      reject(failure ?? new WispError('internal', `the controller ended while starting (${ending})`, seeLog));
    });
    // A child that cannot be told has died, which `close` reports.
    child.send(options, () => {});
  }).finally(() => clearTimeout(timer));
}

/** Gives undefined when the host is stopped. */
export async function findHost(directory: string): Promise<DataFiles['pid.json'] | undefined> {
  const record = await readDataFile(directory, 'pid.json');
  return record && (await isHost(record.pid, await realpath(directory))) ? record : undefined;
}

export async function hostPid(directory: string): Promise<number | undefined> {
  return (await findHost(directory))?.pid;
}

/** Returns when the process is gone. Agents are in sessions of their own and keep running. */
export async function stopHost(directory: string): Promise<void> {
  const pid = await hostPid(directory);
  if (pid === undefined) return;
  const real = await realpath(directory);
  const running = (): Promise<boolean> => isHost(pid, real);
  // A frozen process acts on SIGTERM only once it is continued.
  signal(pid, 'SIGTERM');
  signal(pid, 'SIGCONT');
  if (!(await endsWithin(STOP_GRACE, running))) signal(pid, 'SIGKILL');
  if (!(await endsWithin(KILL_TIMEOUT, running))) {
    throw new WispError('internal', `process ${pid} is still there after SIGKILL`, 'Check its disk.');
  }
  // A dying process loses its command line just before it closes its files, and stays a zombie if nothing reaps it.
  await endsWithin(REAP_TIME, async () => signal(pid, 0));
}

/** The one-time token that registers the first admin. */
export async function readAdminSecret(directory: string): Promise<string> {
  const secret = (await readDataFile(directory, 'secrets.json'))?.secrets[LOGICAL_IDS.adminSecret];
  if (secret === undefined) throw new WispError('not-found', `no controller has started in ${directory}`);
  return secret;
}

async function endsWithin(milliseconds: number, lasts: () => Promise<boolean>): Promise<boolean> {
  const deadline = Date.now() + milliseconds;
  while (await lasts()) {
    if (Date.now() > deadline) return false;
    await sleep(10);
  }
  return true;
}

/** False if there is no such process. */
function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch (error) {
    if (hasCode(error, 'ESRCH')) return false;
    throw error;
  }
}

/** Process ids are reused, so a host is known by its command line, which a zombie no longer has. */
async function isHost(pid: number, directory: string): Promise<boolean> {
  return (await commandLine(pid)).trimEnd().endsWith(`/${HOST_BUNDLE} ${directory}`.trimEnd());
}

async function commandLine(pid: number): Promise<string> {
  try {
    if (process.platform !== 'linux') {
      return (await promisify(execFile)('ps', ['-ww', '-o', 'command=', '-p', String(pid)])).stdout;
    }
    return (await readFile(`/proc/${pid}/cmdline`, 'utf8')).replaceAll('\0', ' ');
  } catch (error) {
    if (hasCode(error, process.platform === 'linux' ? 'ENOENT' : '1', 'ESRCH')) return '';
    throw error;
  }
}
