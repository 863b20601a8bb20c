// One EC2 account, and a controller in this process whose agents the tests play.

import { gunzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { Ec2Cloud } from '../../../shared/clouds/ec2/ec2-cloud.ts';
import { hashToken, newToken } from '../../../shared/contract/api/token.ts';
import { MINUTE } from '../../../shared/contract/text/duration.ts';
import { type ControlPlane, startControlPlane, until } from '../../support/control-plane.ts';
import { type Ec2, startEc2 } from '../../support/ec2.ts';
import { PlayedAgent } from '../../support/played-agent.ts';

/** moto is slow to list its instance types, so only the tests of that choice leave it open. */
export const SMALL = { constraints: 'instance-type=t3.small' };
export const SSH_KEY = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${'A'.repeat(43)} me`;
export const NOTHING = { instances: [], volumes: [], groups: [] };

const byTag = (key: string, value: string) => ({
  Filters: [{ Name: `tag:${key}`, Values: [value] }],
});
export const tagKeys = ({ Tags = [] }) => Tags.map(({ Key }) => Key).sort();

export class World {
  ec2: Ec2;
  plane: ControlPlane;
  table: string;

  async start() {
    [this.ec2, this.plane] = await Promise.all([startEc2(), startControlPlane()]);
    this.table = this.plane.engines.environment.WISP_TABLE;
    this.plane.context.clouds.ec2 = (access) => new Ec2Cloud(access, this.table);
    await this.plane.client.call('addCloud', this.cloud);
  }

  /** What `addCloud` takes. */
  get cloud() {
    const { endpoint, credential } = this.ec2;
    return {
      name: 'lab',
      type: 'ec2',
      endpoint,
      region: 'us-east-1',
      credential: { name: 'key', ...credential },
    };
  }

  mend() {
    Object.assign(this.ec2, { intercept: undefined, honoursClientTokens: true });
    expect(this.plane.errors.splice(0)).toEqual([]);
  }

  async stop() {
    await this.plane?.stop();
    await this.ec2?.stop();
  }

  /** Moves the clock past each wait between tries, until the check passes. */
  until(check) {
    return until(async () => {
      await this.plane.settle();
      try {
        return await check();
      } catch (error) {
        // A whole minute would end the lease of a worker that is still running, which a real clock cannot do.
        await this.plane.skip(MINUTE / 2);
        throw error;
      }
    });
  }

  async instance(id: string) {
    return (await this.ec2.client.describeInstances({ InstanceIds: [id] })).Reservations[0].Instances[0];
  }

  async volume(id: string) {
    const Filters = [{ Name: 'volume-id', Values: [id] }];
    return (await this.ec2.client.describeVolumes({ Filters })).Volumes[0];
  }

  async userData(InstanceId: string) {
    const { UserData } = await this.ec2.client.describeInstanceAttribute({
      InstanceId,
      Attribute: 'userData',
    });
    const bytes = Buffer.from(UserData.Value, 'base64');
    return (bytes[0] === '#'.charCodeAt(0) ? bytes : gunzipSync(bytes)).toString();
  }

  /** What has the model's tag, apart from terminated instances. */
  async tagged(modelUuid: string) {
    const [{ client }, filters] = [this.ec2, byTag('wisp-model', modelUuid)];
    const instances = (await client.describeInstances(filters)).Reservations.flatMap(
      (each) => each.Instances,
    );
    return {
      instances: instances.filter(({ State }) => State.Name !== 'terminated'),
      volumes: (await client.describeVolumes(filters)).Volumes,
      groups: (await client.describeSecurityGroups(filters)).SecurityGroups,
    };
  }

  async addModel(settings = {}) {
    const { plane } = this;
    const model = await plane.addModel(settings, undefined, { cloud: 'lab' });
    const agents = new Map();
    const machine = async (id) => (await model.status()).machines[id];
    const instanceId = (id) =>
      this.until(async () => {
        const status = await machine(id);
        expect(status['instance-id'], JSON.stringify(status)).toMatch(/^i-/);
        return status['instance-id'];
      });
    const enrolmentToken = async (id) => /"token": "(.+)"/.exec(await this.userData(await instanceId(id)))[1];
    const enrol = async (id) => {
      const token = newToken();
      await plane.clientFor(await enrolmentToken(id)).call('enrol', { tokenHash: hashToken(token) });
      agents.set(id, new PlayedAgent(plane.clientFor(token), token));
    };
    /** Enrols each new machine, and runs hooks until none is due. */
    const runHooks = async (behave = undefined) => {
      for (const id of Object.keys((await model.status()).machines)) if (!agents.has(id)) await enrol(id);
      for (let busy = true; busy; ) {
        await plane.settle();
        const ran = await Promise.all([...agents.values()].map((agent) => agent.runDueHooks(behave)));
        busy = ran.flat().length > 0;
      }
    };
    const destroyed = () =>
      this.until(async () => {
        const report = await plane.client.call('destruction', { model: model.uuid });
        expect(report.state, JSON.stringify(report.causes)).toBe('removed');
      });
    return {
      ...model,
      machine,
      enrolmentToken,
      runHooks,
      destroyed,
      instance: async (id) => this.instance(await instanceId(id)),
      tagged: () => this.tagged(model.uuid),
      launches: () =>
        this.ec2.requests.filter(
          (request) => request.Action === 'RunInstances' && Object.values(request).includes(model.uuid),
        ),
      async destroy(flags = {}) {
        await model.call('destroyModel', { force: true, noWait: true, ...flags });
        await destroyed();
      },
    };
  }
}
