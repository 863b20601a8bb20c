import { randomUUID } from 'node:crypto';
import { beforeAll } from 'vitest';
import { NotReady } from '../../../shared/clouds/cloud.ts';
import { Ec2Cloud } from '../../../shared/clouds/ec2/ec2-cloud.ts';
import { describeCloudContract } from '../../shared/clouds/contract.ts';
import type { World } from './world.ts';

export function describeEc2Contract(world: World): void {
  const [own, other, modelUuid] = [randomUUID(), randomUUID(), randomUUID()];
  const requests = new Map();
  let within;

  /** The cloud, with the controller's part played: it keeps one request for each resource, and waits while EC2 works. */
  function connect(controllerUuid = own) {
    const { credential, ...definition } = world.cloud;
    const cloud = new Ec2Cloud(
      { definition, credential, region: definition.region, controllerUuid },
      world.table,
    );
    const createOnce = cloud.create.bind(cloud);
    cloud.create = async (spec) => {
      if (!requests.has(spec.id)) requests.set(spec.id, cloud.prepare(spec));
      try {
        // An instance's hardware comes from its request, which `observe` is not given.
        return { ...(await createOnce({ ...spec, ...(await requests.get(spec.id)) })), hardware: undefined };
      } catch (error) {
        if (error instanceof NotReady) return cloud.create(spec);
        throw error;
      }
    };
    return cloud;
  }

  beforeAll(async () => {
    within = await connect().create({ id: randomUUID(), kind: 'network', modelUuid, modelName: 'contract' });
  });

  describeCloudContract({
    connect,
    connectAsOther: () => connect(other),
    agent: () => ({
      apiUrl: world.plane.engines.apiUrl,
      token: 't',
      controllerUuid: own,
      modelUuid,
      machine: '0',
    }),
    place: () => ({ modelUuid, within, zone: 'us-east-1a', constraints: 'instance-type=t3.small' }),
  });
}
