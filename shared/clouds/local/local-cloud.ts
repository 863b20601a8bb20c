import { join } from 'node:path';
import { messageOf } from '../../contract/errors.ts';
import { LOCAL_ADDRESS, LocalDirectory } from '../../contract/host/local-directory.ts';
import { writeAgentConfig } from '../../contract/host/machine-directory.ts';
import { findAgent } from '../../contract/host/running-agent.ts';
import { findSandbox, isSandbox, type Sandbox } from '../../contract/host/sandbox.ts';
import type { ResourceDetails, ResourceRef, VolumeAccess } from '../../records/entities/resource.ts';
import type { CloudWith } from '../capabilities.ts';
import type { MachineSpec, Preparation, ResourceSpec } from '../cloud.ts';
import { ensureSandboxAgent } from './sandbox/agent.ts';
import { bootSandbox, privateDirectories } from './sandbox/boot.ts';
import { INIT } from './sandbox/scripts.ts';
import { copyEtc, makeRoot } from './sandbox/tree.ts';
import { attachedVolumes, handOverVolume } from './sandbox/volumes.ts';
import { startAgent } from './start-agent.ts';

interface LocalCloudOptions {
  directory: string;
  /** The bundled agent. */
  agentFile: string;
}

/** Adds the making of resources to `LocalDirectory`, which finds and removes them. */
export class LocalCloud extends LocalDirectory implements CloudWith<'disks'> {
  readonly #directory: string;
  readonly #agentFile: string;

  constructor({ directory, agentFile }: LocalCloudOptions) {
    super(directory);
    this.#directory = directory;
    this.#agentFile = agentFile;
  }

  /** The payload is the directory, so that a creation that was cut short can still be found. */
  async prepare(spec: ResourceSpec): Promise<Preparation> {
    return { payload: await this.locate(spec) };
  }

  create(spec: ResourceSpec): Promise<ResourceDetails> {
    return this.make(spec, async (location) => {
      if (spec.kind !== 'machine') return { location };
      return { location, address: LOCAL_ADDRESS, agentPid: await this.#ensureAgent(spec, location) };
    });
  }

  /** A machine that is not isolated sees the volume where it is. */
  async attach(volume: ResourceRef, machine: ResourceRef): Promise<VolumeAccess> {
    const directory = await this.locate(volume);
    return this.alone(machine, async ({ location }) => ({
      directory: (await isSandbox(location))
        ? await handOverVolume(location, volume.id, directory)
        : directory,
    }));
  }

  async #ensureAgent(spec: MachineSpec, location: string): Promise<number | undefined> {
    if (spec.isolated) {
      const sandbox = (await findSandbox(location)) ?? (await this.#boot(spec, location));
      return ensureSandboxAgent(sandbox, location, this.#agentFile, spec.agent);
    }
    await writeAgentConfig(location, spec.agent);
    return (await findAgent(location)) ?? startAgent(this.#agentFile, location);
  }

  async #boot({ modelUuid, agent }: MachineSpec, location: string): Promise<Sandbox> {
    const hostname = `wisp-${modelUuid.slice(-6)}-${agent.machine}`;
    const hidden = privateDirectories(this.#directory);
    if (!(await isSandbox(location))) makeRoot(location, (root) => copyEtc(root, hostname, hidden));
    const volumes = await attachedVolumes(location, join(this.#directory, 'volumes'));
    await bootSandbox({ location, hostname, volumes, init: INIT }, hidden).catch((error) => {
      throw new Error(`its sandbox did not start (${messageOf(error)})`);
    });
    const sandbox = await findSandbox(location);
    if (!sandbox) throw new Error('its sandbox ended as it started');
    return sandbox;
  }
}
