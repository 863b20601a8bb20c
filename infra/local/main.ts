// The background host. `startHost` spawns it, sends it its options and waits for its report.

import { once } from 'node:events';
import { join } from 'node:path';
import { messageOf, WispError } from '../../shared/contract/errors.ts';
import { refuseDowngrade } from '../../shared/contract/stack/release.ts';
import { LOCAL_CLOUD_SETTING } from '../../shared/contract/stack/settings.ts';
import { HOST_DISK, LXD_SOCKET_VARIABLE, TLS_VARIABLES } from '../../shared/contract/stack/wiring.ts';
import { WISP_VERSION } from '../../shared/contract/version.ts';
import type { HostEndpoints, HostOptions, StartReport } from './control.ts';
import { Database } from './database.ts';
import { type DataFiles, logPath, readDataFile, writeDataFile } from './directory.ts';
import { Disk } from './disk.ts';
import { CALL_LOG_VARIABLE, concurrencyQuota } from './environment.ts';
import { portOf, urlOf } from './http.ts';
import { boundedLog, callLog } from './log.ts';
import { logFault, type Observer } from './observer.ts';
import { listenForApi } from './port.ts';
import { Reserve } from './reserve.ts';
import { readBuiltTemplate, startStack } from './stack.ts';
import { listenWithTls } from './tls.ts';

async function start(
  { directory, aside, ...given }: HostOptions,
  observer: Observer,
): Promise<HostEndpoints> {
  // Read before the database is opened, which can change what a newer release stored.
  refuseDowngrade((await readDataFile(directory, 'host.json'))?.release ?? WISP_VERSION);
  // A controller on a full disk must start, or nothing could be removed from it.
  const reserve = new Reserve(directory);
  const write = <Name extends keyof DataFiles>(name: Name, content: DataFiles[Name]): Promise<void> =>
    reserve.ensuring(() => writeDataFile(directory, name, content));
  const database = await reserve.ensuring(() => Database.open(directory));
  const disk = new Disk(directory, database, reserve, observer);
  Reflect.set(globalThis, HOST_DISK, disk);
  const stored = await readDataFile(directory, 'host.json');
  if (stored) await write('host.json', { ...stored, release: WISP_VERSION });
  const parameters = { ...stored?.parameters, ...given.parameters };
  const server = await listenForApi(aside ? undefined : (given.port ?? stored?.port));
  await write('pid.json', { pid: process.pid, port: portOf(server) });
  const listen = given.listen ?? (stored?.listen !== undefined && { host: stored.listen });
  const tls = listen && !aside ? await listenWithTls(directory, listen, server) : undefined;
  const lxdSocket = given.lxdSocket ?? stored?.lxdSocket;
  const stack = await startStack({
    template: await readBuiltTemplate(),
    parameters: { [LOCAL_CLOUD_SETTING.parameter]: join(directory, 'machines'), ...parameters },
    directory,
    database,
    server,
    observer,
    concurrency: concurrencyQuota(),
    variables: {
      ...(tls && { [TLS_VARIABLES.apiUrl]: tls.apiUrl, [TLS_VARIABLES.caCert]: tls.caCert }),
      ...(lxdSocket && { [LXD_SOCKET_VARIABLE]: lxdSocket }),
    },
  });
  // Work that failed for want of a disk need not wait for the next sweep.
  await disk.watch(() => stack.rules.fireAll());
  if (aside) return { apiUrl: urlOf(server) };
  await write('host.json', {
    release: WISP_VERSION,
    port: portOf(server),
    parameters,
    listen: listen ? listen.host : undefined,
    lxdSocket,
  });
  await stack.announceStart();
  return { apiUrl: urlOf(server), tls };
}

/** Whoever started the host may have gone, which is no reason to stop. */
function report(outcome: StartReport): Promise<unknown> {
  return new Promise((resolve) => process.send?.(outcome, resolve));
}

// There is no shutdown: SIGTERM ends the process as a crash would, and every start recovers from one.
const [options] = (await once(process, 'message')) as [HostOptions];
const callLogPath = process.env[CALL_LOG_VARIABLE];
const observer: Observer = {
  log: boundedLog(logPath(options.directory)),
  call: callLogPath ? callLog(callLogPath) : () => {},
};
// On AWS a stray error ends one instance of one function. Nothing would restart the whole host.
process.on('uncaughtException', (error) => logFault(observer, 'uncaught error', error));

try {
  await report(await start(options, observer));
} catch (error) {
  logFault(observer, 'cannot start', error);
  const hint = error instanceof WispError ? error.hint : `See ${logPath(options.directory)}.`;
  await report({ cause: messageOf(error), hint });
  process.exit(1);
}
