// What the stack and its functions must agree on.

/** The Lambda variables that name the stack's resources. A function is given only those it may use. */
export const STACK_VARIABLES = {
  apiUrl: 'WISP_API_URL',
  socketUrl: 'WISP_SOCKET_URL',
  table: 'WISP_TABLE',
  ownerTag: 'WISP_OWNER_TAG',
  bucket: 'WISP_BUCKET',
  bus: 'WISP_BUS',
  keySecret: 'WISP_KEY_SECRET',
  adminSecret: 'WISP_ADMIN_SECRET',
  timerMachine: 'WISP_TIMER_MACHINE',
  destroyMachine: 'WISP_DESTROY_MACHINE',
  scheduleGroup: 'WISP_SCHEDULE_GROUP',
  scheduleRole: 'WISP_SCHEDULE_ROLE',
  busArn: 'WISP_BUS_ARN',
  stackId: 'WISP_STACK_ID',
} as const;

/** Set by a local host that also listens with TLS, for machines on other hosts. */
export const TLS_VARIABLES = { apiUrl: 'WISP_TLS_URL', caCert: 'WISP_TLS_CA' } as const;

/** Set by a local host whose default cloud is the LXD at this socket. */
export const LXD_SOCKET_VARIABLE = 'WISP_LXD_SOCKET';

/** The local host runs the functions in its own process, and leaves its `HostDisk` under this key of `globalThis`. */
export const HOST_DISK = Symbol.for('wisp.host-disk');

export const EVENT_SOURCE = 'wisp';

/** The detail types that the bus hands to the worker. The sweep's schedule sends one too. */
export const WORKER_EVENTS = {
  /** Some work is due; the detail is its key. */
  work: 'work-due',
  /** Some agents should poll; the detail says whose. */
  agents: 'wake-agents',
  /** Look for work whose wake-up was lost. */
  sweep: 'sweep',
  /** The local host has started, so nothing that ran before is still running. */
  hostStarted: 'host-started',
  /** A remote controller's schedule has fired; the detail is a `Tick`. */
  tick: 'remote-controller-tick',
} as const;

/** Put on the bus for operators' own rules, once for each change in whether a remote controller answers. */
export const REMOTE_STATE_EVENT = 'remote-controller-state';

/** Also names the schedule. The generation is new each time that a controller gains its first consumer. */
export interface Tick {
  controller: string;
  generation: string;
}

/** The input of the timer, which waits and then gives `event` to the worker. */
export interface TimerInput {
  seconds: number;
  event: { 'detail-type': typeof WORKER_EVENTS.work; detail: unknown };
}

/** The input of the destroy-model state machine, and of each of its tasks. */
export interface DestroyInput {
  model: string;
  attempt: number;
}

/**
 * The tasks of the destroy-model state machine. Each is called with `{task, model, attempt}` and answers
 * with what comes next.
 * - `advance` takes the next removal steps, and leads to any task, `wait`, `again` or `done`.
 * - `give-up` records that a graceful attempt is blocked, and leads to `done` or `again`.
 * - `detach` marks the model removed and frees its name, and leads to `purge`, `again` or `done`.
 * - `purge` clears one batch of what the model held, and leads to `purge` or `done`.
 */
export const DESTROY_TASKS = ['advance', 'give-up', 'detach', 'purge'] as const;
export type DestroyTask = (typeof DESTROY_TASKS)[number];

/** `again` goes to `advance` at once, and `wait` goes there after `seconds`. */
export interface DestroyDecision extends DestroyInput {
  next: Exclude<DestroyTask, 'advance'> | 'again' | 'wait' | 'done';
  seconds: number;
}

/** Metrics that the sweep writes to its log in embedded metric format, with the dimension `Table`. */
export const METRICS = {
  namespace: 'Wisp',
  dimension: 'Table',
  oldestLeftoverSeconds: 'OldestLeftoverSeconds',
  overdueWorkSeconds: 'OverdueWorkSeconds',
  remoteOutageSeconds: 'RemoteOutageSeconds',
} as const;

/** Seconds. Work leases and cloud-creation windows are derived from the worker's. */
export const FUNCTION_TIMEOUTS = {
  api: 29,
  'cloud-api': 29,
  socket: 29,
  worker: 60,
  destroy: 60,
  guard: 60,
} as const;

/** The disk of the local host. On AWS it has no troubles, and always has room. */
export interface HostDisk {
  /** What is wrong with the controller's own host, such as a full disk, each as a sentence with its remedy. */
  troubles(): Promise<string[]>;
  /** Lends a full disk the room that is kept for removals, for a while. */
  makeRoom(): Promise<void>;
}
