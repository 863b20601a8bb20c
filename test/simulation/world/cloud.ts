import { NotReady, ProvisioningError } from '../../../shared/clouds/cloud.ts';
import { PROVIDERS } from '../../../shared/clouds/registry.ts';
import { SECOND } from '../../../shared/contract/text/duration.ts';
import { checkDeletion, checkOwners } from '../checks/cloud.ts';
import { SimulatedAgent } from './agent.ts';
import { callOut } from './aws.ts';
import { Injected } from './faults.ts';

/**
 * A prompt cloud lists a thing as soon as it exists. A lagging one behaves as EC2 does: it lists late, makes one
 * thing for each request, and deletes all that a model still has along with the model's network.
 */
export class SimulatedCloud {
  #site;
  #lags;
  #madeByRequest = new Map();
  constructor(site, lags: boolean) {
    this.#site = site;
    this.#lags = lags;
  }

  async prepare({ id, kind, zone, request, refusals = 0 }) {
    if (!this.#lags || request) return { request };
    if (kind === 'volume' && !zone) throw new NotReady('it waits for its machine');
    return { request: { token: `${id}-${refusals}` } };
  }

  attach(volume, machine) {
    return this.#ask(() => {
      if (!this.#listed(volume) || !this.#listed(machine)) throw new NotReady('it cannot be found');
      return { devices: [`/dev/${volume.id}`] };
    });
  }

  detach() {
    return this.#ask(() => {});
  }

  /** No check reads a firewall. */
  async setIngress() {}

  create(spec) {
    const { world, faults } = this.#site;
    const { clock, dice } = world;
    return this.#ask(() => {
      if (faults.strikes('cloud-creates-late')) {
        const delay = dice.between(0, Math.max(0, clock.current.deadline - clock.now - 1));
        clock.after(delay, () => this.#find(spec) ?? this.#make(spec), clock.outside);
        throw new Injected('the cloud did not answer');
      }
      const known = this.#find(spec);
      if (!known && spec.kind === 'machine' && faults.strikes('cloud-lacks-capacity'))
        throw new ProvisioningError('the cloud has no capacity');
      const thing = known ?? this.#make(spec);
      if (this.#lags && thing.ending) throw new ProvisioningError('it ended as it started');
      if (clock.now < thing.readyAt) throw new NotReady('it is starting', this.#listed(spec) !== undefined);
      return thing.details;
    });
  }

  observe(resource) {
    return this.#ask(() => this.#listed(resource)?.details);
  }

  delete(resource) {
    return this.#ask(() => {
      const held = [...this.#site.things.values()].filter(
        ({ modelUuid }) => modelUuid === resource.modelUuid,
      );
      for (const thing of resource.kind === 'network' ? held : [resource])
        this.#startDeleting(this.#listed(thing));
    });
  }

  release(resource) {
    return this.#ask(() => {
      if (this.#listed(resource)) this.#site.things.delete(resource.id);
    });
  }

  #ask(effect) {
    const { world, faults } = this.#site;
    return callOut(this.#site, () => {
      if (faults.strikes('cloud-refuses')) throw new Injected('the cloud refused');
      if (!faults.strikes('cloud-hangs')) return effect();
      const never = new Promise(() => {});
      return world.dice.chance(0.5) ? never : Promise.resolve(effect()).then(() => never);
    });
  }

  #listed({ id }) {
    const thing = this.#site.things.get(id);
    return thing?.listedAt <= this.#site.world.clock.now ? thing : undefined;
  }

  #find(spec) {
    return this.#listed(spec) ?? this.#madeByRequest.get(spec.request?.token);
  }

  #make({ id, kind, modelUuid, agent, request }) {
    const { world, faults, things } = this.#site;
    const { clock, dice } = world;
    if (things.has(id)) world.fail('ownership', `${kind} ${id} was made twice`);
    const lag =
      this.#lags && faults.strikes('cloud-lists-late') ? dice.anyScale(SECOND, PROVIDERS.ec2.listingLag) : 0;
    const thing = {
      id,
      kind,
      modelUuid,
      details: { location: id, address: agent && '192.0.2.1', zone: 'a' },
      listedAt: clock.now + lag,
      readyAt: clock.now + (this.#lags && kind !== 'network' ? dice.between(1, 3 * SECOND) : 0),
      agent: agent && new SimulatedAgent(this.#site, agent, this.#lags),
    };
    things.set(id, thing);
    if (request) this.#madeByRequest.set(request.token, thing);
    world.detail(`the cloud makes ${kind} ${id}`);
    checkOwners(this.#site, this.#site.records.model(modelUuid));
    return thing;
  }

  #startDeleting(thing) {
    const { world, faults, things } = this.#site;
    if (!thing || thing.ending || faults.strikes('cloud-never-deletes')) return;
    checkDeletion(this.#site, thing);
    thing.ending = true;
    const end = () => {
      thing.agent?.end();
      things.delete(thing.id);
    };
    if (this.#lags) world.clock.after(world.dice.between(1, 3 * SECOND), end, world.clock.outside);
    else end();
  }
}
