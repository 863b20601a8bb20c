import { taggedIn } from '../../shared/clouds/provider.ts';
import { PROVIDERS } from '../../shared/clouds/registry.ts';
import { DIRECTORIES } from '../../shared/clouds/storage.ts';

PROVIDERS.scripted = {
  capabilities: [],
  constraints: [],
  authTypes: {},
  addable: 'no',
  builtIn: () => undefined,
  modelResource: undefined,
  listingLag: 0,
  storage: { provider: DIRECTORIES, onMachines: ['rootfs', 'tmpfs', 'loop'] },
  pods: undefined,
  whereIs: (resource) => resource.payload ?? taggedIn(resource, resource.id),
  lostAgentRemedy: () => ({ remedy: 'Bring its machine back.', commands: [] }),
};

/** A cloud that can refuse, hang and create late, which the local one cannot be made to do. */
export class ScriptedCloud {
  /** What exists and is tagged, by id. */
  tagged = new Map();
  released = new Map();
  /** Awaited before each creation lands. */
  beforeCreate = undefined;
  /** While set, deleting and releasing throw it. */
  refusal = undefined;
  /** While true, a deletion is accepted and never ends. */
  stuck = false;
  #agents = [];

  async prepare({ id }) {
    return { payload: `/cloud/${id}` };
  }

  async observe({ id }) {
    return this.tagged.get(id)?.details;
  }

  async create(spec) {
    await this.beforeCreate?.(spec);
    const details = { location: `/cloud/${spec.id}`, address: spec.agent && '192.0.2.1' };
    this.tagged.set(spec.id, { ...spec, details });
    if (spec.agent) this.#agents.push(spec.agent);
    return details;
  }

  async delete({ id }) {
    if (this.refusal) throw new Error(this.refusal);
    if (!this.stuck) this.tagged.delete(id);
  }

  async release({ id }) {
    if (this.refusal) throw new Error(this.refusal);
    if (this.tagged.has(id)) this.released.set(id, this.tagged.get(id));
    this.tagged.delete(id);
  }

  // It also stands in for clouds that declare these.
  async checkAccess() {}
  async checkModel() {}
  async setIngress() {}
  async attach({ id }) {
    return { directory: `/cloud/${id}` };
  }
  async detach() {}
  async stripFinalizers() {}
  async deleteAccount() {}

  async list() {
    return [...this.tagged.values()];
  }

  /** Also of a machine that has gone. */
  agentOf(model, machine) {
    const agent = this.#agents.find((each) => each.modelUuid === model && each.machine === machine);
    if (!agent) throw new Error(`machine ${machine} was never created`);
    return agent;
  }

  machinesOf(model) {
    return this.heldFor(model)
      .flatMap(({ agent }) => agent?.machine ?? [])
      .sort((left, right) => left - right);
  }

  heldFor(model) {
    return [...this.tagged.values()].filter(({ modelUuid }) => modelUuid === model);
  }

  heal() {
    Object.assign(this, { beforeCreate: undefined, refusal: undefined, stuck: false });
  }
}
