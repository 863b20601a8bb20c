export const KIB = 1024;
export const MIB = 1024 * KIB;

/** The limits in docs/limits.md. Those under 400 KB keep a record within one DynamoDB item. */
export const LIMITS = {
  requestBytes: 4 * MIB,
  /** Before compression. */
  replyBytes: 64 * MIB,
  /** What the aliases of one YAML file stand for, when they are written out. */
  yamlAliasValues: 100_000,
  yamlAliasBytes: 16 * MIB,
  archiveBytes: 512 * MIB,
  unpackedBytes: 2048 * MIB,
  archiveEntries: 200_000,
  /** A charm's endpoints, storage and options with their defaults and descriptions, as JSON. */
  charmDescriptionBytes: 350 * KIB,
  /** The values set on one application, as JSON. */
  configBytes: 350 * KIB,
  /** The annotations of one application or machine, as JSON. */
  annotationBytes: 64 * KIB,
  /** One unit's or one application's data in one relation, as JSON. */
  bagBytes: 350 * KIB,
  /** A hook's writes commit in one transaction of at most 100 items and 4 MB. */
  bagsPerHook: 80,
  hookWriteBytes: 3 * MIB,
  /** One value of a credential, or a cloud's certificates. */
  credentialBytes: 64 * KIB,
  /** A cloud's credentials are all deleted in one transaction with it. */
  credentialsPerCloud: 50,
  nameLength: 63,
  messageLength: 2000,
  logLineLength: 4000,
  logBatchBytes: 200 * KIB,
  /** The lines that may come with a hook's result, as JSON. More go in a batch of their own. */
  hookLogBytes: 8 * KIB,
  /** What one unit may log, as JSON: so much at once, and then so much each second. */
  logBurstBytes: 2 * MIB,
  logBytesPerSecond: 2 * KIB,
  /** The most that `model-logs-size` may be. Trimming a log must read that much within one run of the worker. */
  largestLogBytes: 256 * MIB,
  /** The size of `agent.log`, and again of `agent.log.1`. */
  agentLogBytes: MIB,
  failureOutputLines: 20,
  /** The requests of one dry run, which are all answered in one invocation. */
  rehearsedRequests: 500,
  unitsPerRequest: 10_000,
  /** Each pod has an annotation on its StatefulSet. */
  podsPerApplication: 1000,
  unitsPerMachine: 200,
  machinesPerRequest: 20,
  addressesPerMachine: 32,
  poolsPerModel: 100,
  poolAttributes: 32,
  storagePerUnit: 16,
  resourcesPerCharm: 16,
  /** Earlier charms that units of one application still run. The application's record names each. */
  retiredCharms: 8,
  portRangesPerUnit: 200,
  /** Over all of an application's endpoints. */
  exposedCidrs: 120,
  /** What a unit keeps with `state-set`, and an application with `leader-set`, as JSON. */
  charmStateBytes: 350 * KIB,
  leaderSettingsBytes: 350 * KIB,
  /** A SAAS's relations all end in one transaction when its offer does. */
  relationsPerSaas: 50,
  remoteUnits: 5000,
  /** All of the other side's data in one relation across models. Every hook's start reads it. */
  remoteBytes: 16 * MIB,
  /** A unit's record grows with the units that it is related to. The rest of the item is reserved for its removal. */
  unitRecordBytes: 320 * KIB,
  /** One revision as JSON, with its values in base64. Encrypting it for storage adds a third. */
  secretBytes: 280 * KIB,
  secretLabelLength: 200,
  revisionsPerSecret: 2000,
  grantsPerSecret: 200,
  /** The secrets that one unit, application, relation or model owns, is granted or tracks. */
  secretsPerHolder: 1000,
  /** Each secret that a hook changes takes up to three of its transaction's items. */
  secretsPerHook: 30,
  /** All of a model's SSH keys, which must fit in an instance's user data. */
  sshKeyBytes: 6 * KIB,
  tasksPerOperation: 2000,
  /** The unfinished tasks of one unit or machine. */
  tasksPerReceiver: 50,
  /** An action's parameters, or a command, as JSON. */
  taskInputBytes: 120 * KIB,
  /** Each of a task's standard output and error, as JSON. They share a record with its results. */
  taskOutputBytes: 120 * KIB,
  taskResultBytes: 120 * KIB,
  taskLogBytes: 64 * KIB,
  operationsKept: 1000,
  pageSize: 1000,
  /**
   * The machines, units and storage on a page of status. Each page reads the whole model, so clients ask for large
   * ones.
   */
  statusPageSize: 50_000,
} as const;

export function formatBytes(bytes: number): string {
  if (bytes < KIB) return `${bytes} bytes`;
  const [size, unit] = bytes < MIB ? [KIB, 'KiB'] : [MIB, 'MiB'];
  return `${Math.ceil((bytes / size) * 10) / 10} ${unit}`;
}
