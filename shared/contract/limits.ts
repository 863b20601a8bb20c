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
  /** Of one application or machine, as JSON. */
  annotationBytes: 64 * KIB,
  /** One unit's or one application's data in one relation, as JSON. */
  bagBytes: 350 * KIB,
  /** A hook's writes commit in one transaction of at most 100 items and 4 MB. */
  bagsPerHook: 80,
  hookWriteBytes: 3 * MIB,
  /** One value of a credential, or a cloud's certificates. */
  credentialBytes: 64 * KIB,
  /** They all go in one transaction with their cloud. */
  credentialsPerCloud: 50,
  nameLength: 63,
  messageLength: 2000,
  logLineLength: 4000,
  logBatchBytes: 200 * KIB,
  /** What one unit may log, as JSON: so much at once, and then so much each second. */
  logBurstBytes: 2 * MIB,
  logBytesPerSecond: 2 * KIB,
  /** Of `model-logs-size`. A trim must read that much within a worker's time. */
  largestLogBytes: 256 * MIB,
  /** Of `agent.log`, and again of `agent.log.1`. */
  agentLogBytes: MIB,
  failureOutputLines: 20,
  /** They are all answered in one invocation. */
  rehearsedRequests: 500,
  unitsPerRequest: 10_000,
  /** Each has an annotation on its StatefulSet. */
  podsPerApplication: 1000,
  unitsPerMachine: 200,
  machinesPerRequest: 20,
  storagePerUnit: 16,
  resourcesPerCharm: 16,
  /** Earlier charms that units of one application still run. Its record names each. */
  retiredCharms: 8,
  portRangesPerUnit: 200,
  /** Over all of an application's endpoints. */
  exposedCidrs: 120,
  /** What a unit keeps with `state-set`, and an application with `leader-set`, as JSON. */
  charmStateBytes: 350 * KIB,
  leaderSettingsBytes: 350 * KIB,
  /** They all end in one transaction when their offer does. */
  relationsPerSaas: 50,
  remoteUnits: 5000,
  /** All of the other side's data in one relation across models. Every hook's start reads it. */
  remoteBytes: 16 * MIB,
  /** A unit's record lists the units that it is related to, as spans. The rest of the item is kept for its removal. */
  unitRecordBytes: 320 * KIB,
  /** One revision as JSON, with its values in base64. Sealing adds a third. */
  secretBytes: 280 * KIB,
  secretLabelLength: 200,
  revisionsPerSecret: 2000,
  grantsPerSecret: 200,
  /** That one unit, application, relation or model owns, is granted or tracks. */
  secretsPerHolder: 1000,
  /** Each takes up to three of its transaction's items. */
  secretsPerHook: 30,
  /** All of a model's. They travel in an instance's user data. */
  sshKeyBytes: 6 * KIB,
  tasksPerOperation: 2000,
  /** Unfinished ones, on one unit or machine. */
  tasksPerReceiver: 50,
  /** An action's parameters, or a command, as JSON. */
  taskInputBytes: 120 * KIB,
  /** Each of standard output and error, as JSON. They share a record with the results. */
  taskOutputBytes: 120 * KIB,
  taskResultBytes: 120 * KIB,
  taskLogBytes: 64 * KIB,
  operationsKept: 1000,
  pageSize: 1000,
  /** Machines, units and storage. Each page reads the whole model, so a client asks for as few as it can. */
  statusPageSize: 50_000,
} as const;

export function formatBytes(bytes: number): string {
  if (bytes < KIB) return `${bytes} bytes`;
  const [size, unit] = bytes < MIB ? [KIB, 'KiB'] : [MIB, 'MiB'];
  return `${Math.ceil((bytes / size) * 10) / 10} ${unit}`;
}
