import { LOCAL_ADDRESS, LocalDirectory } from '../../contract/host/local-directory.ts';
import { writeAgentConfig } from '../../contract/host/machine-directory.ts';
import { findAgent } from '../../contract/host/running-agent.ts';
import type { ResourceDetails } from '../../records/entities/resource.ts';
import type { Cloud, Preparation, ResourceSpec } from '../cloud.ts';
import { startAgent } from './start-agent.ts';

interface LocalCloudOptions {
  directory: string;
  /** The bundled agent. */
  agentFile: string;
}

/** Adds the making of resources to `LocalDirectory`, which finds and removes them. */
export class LocalCloud extends LocalDirectory implements Cloud {
  readonly #agentFile: string;

  constructor({ directory, agentFile }: LocalCloudOptions) {
    super(directory);
    this.#agentFile = agentFile;
  }

  /** The payload is the directory, so that a creation that was cut short can still be found. */
  async prepare(spec: ResourceSpec): Promise<Preparation> {
    return { payload: await this.locate(spec) };
  }

  create(spec: ResourceSpec): Promise<ResourceDetails> {
    return this.make(spec, async (location) => {
      if (spec.kind !== 'machine') return { location };
      await writeAgentConfig(location, spec.agent);
      const agentPid = (await findAgent(location)) ?? (await startAgent(this.#agentFile, location));
      return { location, address: LOCAL_ADDRESS, agentPid };
    });
  }
}
