import type { ControllerSettings } from '../contract/stack/settings.ts';
import type { DestroyInput, HostDisk, Tick } from '../contract/stack/wiring.ts';
import type { Work } from './marks.ts';
import type { Store } from './store/store.ts';
import type { Edit } from './store/transaction.ts';
import type { Trace } from './trace.ts';

// All that the controller needs from outside. shared/aws has the adapters, and functions/ puts them together.

export interface Bus {
  /** Tells the worker that work is due. Throws if any of it may not have been told. */
  announce(work: Work[]): Promise<void>;
  /** For what no mark records: a wake-up for agents, or news for operators' own rules. */
  publish(type: string, detail: object): Promise<void>;
}

export interface Archive {
  sha256: string;
  size: number;
}

export interface Blobs {
  /** The URL accepts only this exact archive. */
  uploadRequest(key: string, archive: Archive): Promise<{ url: string; headers: Record<string, string> }>;
  downloadUrl(key: string): Promise<string>;
  holds(key: string, archive: Archive): Promise<boolean>;
  delete(key: string): Promise<void>;
  /** Gives some of the keys with this prefix, and none only when there are none. */
  listSome(prefix: string): Promise<string[]>;
}

export interface Workflows {
  /** Starting a timer again under the same name does nothing. */
  startTimer(name: string, work: Work, seconds: number): Promise<void>;
  startDestroy(attempt: DestroyInput): Promise<void>;
  stopDestroy(attempt: DestroyInput): Promise<void>;
  destroyState(attempt: DestroyInput): Promise<'absent' | 'running' | 'ended'>;
}

export interface Schedules {
  /** All of them, or those of one controller. */
  list(controller?: string): Promise<Tick[]>;
  /** Creating one that exists, and deleting one that does not, do nothing. */
  create(tick: Tick): Promise<void>;
  delete(tick: Tick): Promise<void>;
}

export interface Lock {
  name: string;
  state: 'creating' | 'holding' | 'deleting' | 'failed';
  reason?: string | undefined;
}

/** The controller's own CloudFormation stack, and the locks that keep it from being deleted. */
export interface OwnStack {
  /** `lockExport` is absent until a deploy that has it is complete. */
  describe(): Promise<{ status: string; lockExport: string | undefined }>;
  locks(): Promise<Lock[]>;
  /** Creating one that exists, and deleting one that does not, do nothing. */
  createLock(name: string, lockExport: string): Promise<void>;
  deleteLock(name: string): Promise<void>;
}

export interface Sockets {
  /** Tells the agent on this WebSocket to poll. */
  wake(connection: string): Promise<'sent' | 'gone'>;
}

type Details = Record<string, unknown>;
export interface Log {
  info(message: string, details: Details): void;
  warn(message: string, details: Details): void;
  error(message: string, details: Details): void;
}

export interface Commit {
  edits: Edit[];
  /** The machine whose agent asked for the change. */
  actor: string | undefined;
}

export interface Context extends HostDisk {
  store: Store;
  bus: Bus;
  settings: ControllerSettings;
  /** Each line carries the invocation's Lambda context and correlation id. */
  log: Log;
  trace: Trace;
  /** Milliseconds since 1970, as is every time in a record. */
  now(): number;
  /** A random UUID. */
  newId(): string;
  /** Set if new machines on the controller's own host are to be isolated. It throws if that host cannot do so. */
  checkIsolation?: (() => Promise<void>) | undefined;
  /** Runs after each transaction, to wake the agents that it concerns. It never throws. */
  afterCommit(context: Context, commit: Commit): Promise<void>;
}

/** What it takes to act as this controller towards agents and other controllers. */
export interface KeyedContext extends Context {
  apiUrl: string;
  /** How other hosts reach a local controller, whose own address is loopback. */
  tls?: { apiUrl: string; caCert: string } | undefined;
  /** Whether it runs on the local host, where it may speak plain HTTP on loopback. */
  isLocal: boolean;
  controllerKey(): Promise<string>;
}
