import { randomUUID } from 'node:crypto';
import { Logger } from '@aws-lambda-powertools/logger';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { DynamoStore } from '../shared/aws/dynamo-store.ts';
import { builtInClouds } from '../shared/cloud/directory.ts';
import type {
  Blobs,
  Bus,
  Context,
  DestroyContext,
  HostDisk,
  KeyedContext,
  Log,
} from '../shared/controller/context.ts';
import { LOCAL_CLOUD_SETTING, resolveSettings } from '../shared/controller/settings.ts';
import { HOST_DISK, RESOURCE_VARIABLES, TLS_VARIABLES } from '../shared/controller/wiring.ts';

/** Called as a function loads, so a stack that is wired wrongly fails at once. */
export function variable(resource: keyof typeof RESOURCE_VARIABLES): string {
  const value = process.env[RESOURCE_VARIABLES[resource]];
  if (!value) throw new Error(`cannot start: ${RESOURCE_VARIABLES[resource]} is not set`);
  return value;
}

/** What every function has. */
export function coreContext(serviceName: string): Context {
  const disk: HostDisk | undefined = Reflect.get(globalThis, HOST_DISK);
  return {
    store: new DynamoStore(new DynamoDBClient({ cacheMiddleware: true }), variable('table')),
    bus: busNamed(variable('bus')),
    settings: resolveSettings(process.env),
    log: logOf(serviceName),
    now: Date.now,
    newId: randomUUID,
    troubles: async () => (await disk?.troubles()) ?? [],
    makeRoom: async () => disk?.makeRoom(),
  };
}

export function baseContext(serviceName: string): DestroyContext {
  return { ...coreContext(serviceName), blobs: blobsIn(variable('bucket')) };
}

export function keyedContext(serviceName: string): KeyedContext & DestroyContext {
  const isLocal = Boolean(process.env[LOCAL_CLOUD_SETTING.variable]);
  const { [TLS_VARIABLES.apiUrl]: apiUrl, [TLS_VARIABLES.caCert]: caCert } = process.env;
  return {
    ...baseContext(serviceName),
    apiUrl: variable('apiUrl'),
    tls: apiUrl && caCert ? { apiUrl, caCert } : undefined,
    isLocal,
    builtInClouds: builtInClouds(isLocal, process.env.AWS_REGION),
    controllerKey: secret('keySecret'),
  };
}

export function secret(resource: 'adminSecret' | 'keySecret'): () => Promise<string> {
  const id = variable(resource);
  const reader = once(async () => (await import('./rare-clients.ts')).openSecret(id));
  return async () => (await reader())();
}

/** Most instances never log a line. */
function logOf(serviceName: string): Log {
  const open = once(() => new Logger({ serviceName }));
  return {
    info: (message, details) => open().info(message, details),
    warn: (message, details) => open().warn(message, details),
    error: (message, details) => open().error(message, details),
  };
}

function busNamed(name: string): Bus {
  const open = once(async () => (await import('./bus-client.ts')).openBus(name));
  return {
    announce: async (work) => (await open()).announce(work),
    publish: async (type, detail) => (await open()).publish(type, detail),
  };
}

function blobsIn(bucket: string): Blobs {
  const open = once(async () => (await import('./rare-clients.ts')).openBucket(bucket));
  return {
    uploadRequest: async (key, archive) => (await open()).uploadRequest(key, archive),
    downloadUrl: async (key) => (await open()).downloadUrl(key),
    holds: async (key, archive) => (await open()).holds(key, archive),
    delete: async (key) => (await open()).delete(key),
    listSome: async (prefix) => (await open()).listSome(prefix),
  };
}

export function once<Value>(make: () => Value): () => Value {
  let made: Value | undefined;
  return () => {
    made ??= make();
    return made;
  };
}
