import type { Command } from 'commander';
import { type ListenAddress, startHost, stopHost } from '../../infra/local/control.ts';
import { readDataFile } from '../../infra/local/directory.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import { controllerName } from '../../shared/contract/names.ts';
import { WISP_VERSION } from '../../shared/contract/version.ts';
import { defineCommand } from '../command.ts';
import { requireController, requireLocal } from '../home/controllers.ts';
import { controllerDirectories } from '../home/paths.ts';
import { type LocalHost, readSettings, updateSettings } from '../home/settings.ts';
import { listenAddress } from '../host/target.ts';
import { valid, wholeNumber } from '../input/values.ts';
import { localPid } from '../local/host.ts';
import { print, warn } from '../output/print.ts';

export const LISTEN_HELP = 'also serve other hosts, with TLS, at this address or name of this host';

export function addLocalControllerCommands(program: Command): void {
  defineCommand(program, {
    name: 'start-controller',
    action: 'start the controller',
    summary: 'start a stopped local controller',
    details:
      'It carries on where it stopped, and restarts any agent that is missing. Its agents follow it to a new port; other clients must register again. It runs the release of this client, and is never moved to an older one.',
    examples: ['start-controller dev', 'start-controller dev --port 17071'],
  })
    .argument('<name>', 'the controller', valid(controllerName))
    .option('--port <port>', 'move its API to this loopback port', wholeNumber('--port', 1, 65_535))
    .option('--listen <host[:port]>', LISTEN_HELP, listenAddress)
    .option('--no-listen', 'listen only on loopback again')
    .action(startController);

  defineCommand(program, {
    name: 'stop-controller',
    action: 'stop the controller',
    summary: 'stop a local controller, and keep its data',
    details: 'Agents and workloads keep running.',
    examples: ['stop-controller dev'],
  })
    .argument('<name>', 'the controller', valid(controllerName))
    .action(stopController);
}

export function runningAt(name: string, apiUrl: string, tls: LocalHost['tls']): string {
  return `Controller "${name}" is running at ${apiUrl}${tls ? `, and for other hosts at ${tls.apiUrl}` : ''}`;
}

async function startController(
  name: string,
  { port, listen }: { port?: number; listen?: ListenAddress | false },
): Promise<void> {
  const before = requireLocal(await readSettings(), name);
  const directory = controllerDirectories(before.id).data;
  const earlier = await readDataFile(directory, 'host.json');
  if (earlier?.lxdSocket)
    await (await import('../lxd/localhost.ts'))
      .wakeLxd(earlier.lxdSocket)
      .catch((error) => warn(messageOf(error)));
  const { apiUrl, tls } = await startHost({ directory, port, listen });
  const local = { ...before, tls: tls && { ...tls } };
  // Stored even without --port, which mends the client's settings after an interrupted move to another port.
  await updateSettings((settings) => {
    Object.assign(requireController(settings, name), { apiUrl, local });
  });
  print(runningAt(name, apiUrl, local.tls));
  if (earlier && earlier.release !== WISP_VERSION)
    print(`It now runs Wisp ${WISP_VERSION}, and no older release will start it.`);
  if (before.tls && before.tls.apiUrl !== tls?.apiUrl) {
    warn(`agents and clients on other hosts still look for it at ${before.tls.apiUrl}`);
  }
}

async function stopController(name: string): Promise<void> {
  const local = requireLocal(await readSettings(), name);
  if ((await localPid(local)) === undefined) return print(`Controller "${name}" is already stopped.`);
  await stopHost(controllerDirectories(local.id).data);
  print(`Controller "${name}" is stopped. Its agents and workloads keep running.`);
}
