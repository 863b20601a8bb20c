import { randomBytes } from 'node:crypto';
import { WispClient } from '../../shared/contract/api/client.ts';
import { hashToken, newToken } from '../../shared/contract/api/token.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import { NEEDS_PROXY } from '../../shared/contract/host/fetch-agent.ts';
import {
  ALREADY_PROVISIONED,
  claimStep,
  configureStep,
  fetchStep,
  GUARD_STEP,
  nodeStep,
  PRELUDE,
  reachStep,
  startStep,
} from '../../shared/contract/host/install-script.ts';
import type { AgentConfig } from '../../shared/contract/host/machine-directory.ts';
import { aptStep, enrolledSiteStep } from '../../shared/contract/host/site-script.ts';
import { machineDirectory } from '../../shared/contract/host-paths.ts';
import { baseName } from '../../shared/contract/names.ts';
import { tunnelFor } from '../../shared/contract/values/proxy.ts';
import { readSite } from '../../shared/contract/values/site.ts';
import type { ModelConnection } from '../connection.ts';
import { CommandError, hintOf } from '../errors.ts';
import type { ControllerRecord } from '../home/settings.ts';
import { printError, warn } from '../output/print.ts';
import { HostShell, StepFailure } from './shell.ts';
import { addressOf, formatTarget, isThisHost, type SshTarget } from './target.ts';

const FETCH_TRIES = 4;
const READ_BASE = '(. /etc/os-release && echo "$ID@$VERSION_ID")';
/** Root in a container may lack CAP_SYS_ADMIN, which is bit 21. */
const CAN_MOUNT = `rights=$(field 'CapEff:[[:space:]]*' /proc/self/status)
if [ $((0x\${rights:-0} >> 21 & 1)) = 1 ]; then echo yes; fi`;

/** A host that was free when it was checked. */
export interface FreeHost {
  target: SshTarget;
  shell: HostShell;
}

/** Refuses a host that already has a Wisp or Juju agent. Nothing is written, anywhere, until that check has passed. */
export async function withFreeHost<Result>(
  target: SshTarget,
  use: (host: FreeHost) => Promise<Result>,
): Promise<Result> {
  const shell = await HostShell.open(target);
  try {
    await shell.run(PRELUDE + GUARD_STEP);
    return await use({ target, shell });
  } catch (error) {
    throw error instanceof StepFailure && error.status === ALREADY_PROVISIONED
      ? refusal(target, error)
      : error;
  } finally {
    await shell.close();
  }
}

function refusal(target: SshTarget, { message }: StepFailure): CommandError {
  const advice = message.includes('Wisp: ')
    ? 'Remove that machine with "wisp remove-machine", or run "wisp release-host" on the host if its controller is gone.'
    : 'Remove the machine from its Juju model first.';
  return new CommandError(
    `${formatTarget(target)} is already provisioned\n${message}`,
    `Nothing was changed. ${advice}`,
  );
}

/**
 * Gives the new machine's id once its agent runs. The machine is added only after Node is installed and the
 * host has reached the controller.
 */
export async function enrol(
  { target, shell }: FreeHost,
  connection: ModelConnection,
  signal: AbortSignal,
): Promise<string> {
  const { client, controller, model } = connection;
  const run = async (step: string): Promise<string> => {
    if (signal.aborted) throw new CommandError('it was interrupted');
    return shell.run(step);
  };
  const id = randomBytes(6).toString('hex');
  const token = newToken();
  const base = baseName.safeParse(await shell.run(READ_BASE)).data;
  // Sent only when false, since an older controller refuses a field that it does not know.
  const mounts = (await shell.run(CAN_MOUNT)) === 'yes' ? undefined : false;
  const host = { base, mounts, address: await addressOf(target), directory: machineDirectory(id) };
  const request = { model, ...host, login: formatTarget(target), tokenHash: hashToken(token) };
  const {
    modelName,
    modelUuid,
    nodeDownloadUrl,
    site: settings = {},
  } = await client.call('addHost', {
    ...request,
    dryRun: true,
  });
  const endpoint = { ...endpointFor(target, controller), controllerUuid: controller.uuid };
  const whose = `model "${modelName}" on controller "${controller.name}" (${controller.uuid} at ${endpoint.apiUrl})`;

  await run(claimStep(id, `an unfinished enrolment into ${whose}`));
  printError(`Installing the agent on ${request.login}`);
  const site = readSite(settings);
  await run(enrolledSiteStep(site));
  await run(nodeStep(nodeDownloadUrl));
  const proxy = tunnelFor(site.proxies, endpoint.apiUrl);
  const way = await run(reachStep({ ...endpoint, proxy })).catch((error) => {
    throw error instanceof StepFailure ? new CommandError(error.message, reachHint(controller)) : error;
  });
  // These cannot be undone, so they wait until little else can fail.
  for (const verb of (['update', 'upgrade'] as const).filter((each) => site[each])) {
    printError(`Running apt-get ${verb}`);
    const failure = await run(aptStep(verb));
    if (failure) warn(`apt-get ${verb} failed: ${failure}`);
  }
  const { machine = '' } = await client.call('addHost', { ...request, model: modelUuid });
  const agent = {
    ...endpoint,
    token,
    modelUuid,
    machine,
    proxy: way.includes(NEEDS_PROXY) ? proxy : undefined,
  };
  try {
    await run(configureStep(agent, `machine ${machine} of ${whose}`));
    await run(fetchStep(FETCH_TRIES));
    await run(startStep(id));
    return machine;
  } catch (error) {
    const isUndone = !(error instanceof StepFailure) || error.isUndone;
    await shell.close();
    const outcome = await withdraw(connection, agent, isUndone).catch(
      (failure) =>
        `Machine ${machine} is still in the model (${messageOf(failure)}). Remove it with --force.`,
    );
    throw new CommandError(messageOf(error), outcome ?? hintOf(error));
  }
}

function endpointFor(
  target: SshTarget,
  controller: ControllerRecord,
): Pick<AgentConfig, 'apiUrl' | 'caCert'> {
  const { apiUrl, caCert } = (isThisHost(target) ? undefined : controller.local?.tls) ?? controller;
  return { apiUrl, caCert };
}

function reachHint({ name, local }: ControllerRecord): string {
  if (!local || local.tls) return 'The host is as it was. Check its routes and firewalls to that address.';
  return [
    'The host is as it was. This controller listens only on loopback; to let other hosts in, run:',
    `  wisp stop-controller ${name} && wisp start-controller ${name} --listen ADDRESS`,
  ].join('\n');
}

/**
 * Removes the machine after a failed enrolment. If the host may still have an agent, that agent must confirm
 * the removal.
 */
async function withdraw(
  { client, controller }: ModelConnection,
  { modelUuid, machine, token }: AgentConfig,
  isUndone: boolean,
): Promise<string | undefined> {
  await client.call('remove', { model: modelUuid, target: { kind: 'machine', id: machine }, force: true });
  if (!isUndone)
    return `Machine ${machine} is being removed. If the host does not confirm, see "wisp leftovers".`;
  await new WispClient({ url: controller.apiUrl, token }).call('confirmRemoval', {
    machine: true,
    volumes: [],
  });
  return undefined;
}
