import { randomUUID } from 'node:crypto';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { S3Client } from '@aws-sdk/client-s3';
import { DynamoStore } from '../shared/aws/dynamo-store.ts';
import { EventBus } from '../shared/aws/event-bus.ts';
import { S3Blobs } from '../shared/aws/s3-blobs.ts';
import { SECRET_MAX_AGE, secretReader } from '../shared/aws/secrets.ts';
import { builtInClouds, isolationCheck } from '../shared/clouds/registry.ts';
import { sdkTimeouts } from '../shared/contract/sdk-timeouts.ts';
import { LOCAL_CLOUD_SETTING } from '../shared/contract/stack/settings.ts';
import {
  HOST_DISK,
  type HostDisk,
  LXD_SOCKET_VARIABLE,
  STACK_VARIABLES,
  TLS_VARIABLES,
} from '../shared/contract/stack/wiring.ts';
import type { CloudContext, DestroyContext } from '../shared/features/context.ts';
import { wakeWatchers } from '../shared/features/wake-ups/watchers.ts';
import type { Context } from '../shared/kernel/context.ts';
import { resolveSettings } from '../shared/kernel/settings.ts';
import type { InstanceContext } from './logging/middleware.ts';
import { powertoolsLogs } from './logging/powertools.ts';

/** Called as a function loads, so a stack that is wired wrongly fails at once. */
export function variable(resource: keyof typeof STACK_VARIABLES): string {
  const value = process.env[STACK_VARIABLES[resource]];
  if (!value) throw new Error(`cannot start: ${STACK_VARIABLES[resource]} is not set`);
  return value;
}

/** What every function has. */
export function coreContext(serviceName: string): InstanceContext<Context> {
  const disk: HostDisk | undefined = Reflect.get(globalThis, HOST_DISK);
  return {
    store: new DynamoStore(
      new DynamoDBClient({ ...sdkTimeouts(), cacheMiddleware: true }),
      variable('table'),
    ),
    bus: new EventBus(new EventBridgeClient({ ...sdkTimeouts(), cacheMiddleware: true }), variable('bus')),
    settings: resolveSettings(process.env),
    openLog: powertoolsLogs(serviceName),
    now: Date.now,
    newId: randomUUID,
    afterCommit: wakeWatchers,
    troubles: async () => (await disk?.troubles()) ?? [],
    makeRoom: async () => disk?.makeRoom(),
  };
}

export function baseContext(serviceName: string): InstanceContext<DestroyContext> {
  return { ...coreContext(serviceName), blobs: new S3Blobs(new S3Client(sdkTimeouts()), variable('bucket')) };
}

export function keyedContext(
  serviceName: string,
): InstanceContext<Omit<CloudContext, 'connectCloud'> & DestroyContext> {
  const isLocal = Boolean(process.env[LOCAL_CLOUD_SETTING.variable]);
  const { [TLS_VARIABLES.apiUrl]: apiUrl, [TLS_VARIABLES.caCert]: caCert } = process.env;
  return {
    ...baseContext(serviceName),
    apiUrl: variable('apiUrl'),
    tls: apiUrl && caCert ? { apiUrl, caCert } : undefined,
    isLocal,
    checkIsolation: isolationCheck(process.env),
    builtInClouds: builtInClouds({
      isLocal,
      hasLxd: isLocal && Boolean(process.env[LXD_SOCKET_VARIABLE]),
      region: process.env.AWS_REGION,
    }),
    controllerKey: secret('keySecret'),
  };
}

export function secret(resource: 'adminSecret' | 'keySecret'): () => Promise<string> {
  return secretReader(variable(resource), SECRET_MAX_AGE[resource]);
}
