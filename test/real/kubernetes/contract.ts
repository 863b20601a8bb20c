import { randomUUID } from 'node:crypto';
import { beforeAll, describe, expect, test } from 'vitest';
import { KubernetesCloud } from '../../../shared/clouds/kubernetes/kubernetes-cloud.ts';
import { describeCloudContract } from '../../shared/clouds/contract.ts';
import type { World } from './world.ts';

export function describeKubernetesContract(world: World): void {
  const [own, other, modelUuid] = [randomUUID(), randomUUID(), randomUUID()];
  const connect = (controllerUuid = own) => {
    const { endpoint, caCertificate, token } = world.cluster;
    return new KubernetesCloud({
      definition: { name: 'k8s', type: 'kubernetes', endpoint, caCertificate },
      credential: { authType: 'oauth2', attributes: { Token: token } },
      controllerUuid,
    });
  };
  const namespace = (modelName) => ({ id: randomUUID(), kind: 'namespace', modelUuid, modelName }) as const;

  describe('the cloud contract', () => {
    beforeAll(() => connect().create(namespace('contract')));

    describeCloudContract({
      connect,
      connectAsOther: () => connect(other),
      agent: () => ({
        apiUrl: world.wisp.url,
        token: 'unused',
        controllerUuid: own,
        modelUuid,
        machine: '0',
      }),
      place({ id, kind }) {
        const seat = { namespace: 'contract', application: `app-${id.slice(0, 8)}`, ordinal: 0 };
        const template = { name: 'data', mountPath: '/data', sizeMib: 1 };
        return {
          modelUuid,
          payload: kind === 'machine' ? { ...seat, image: 'none', claims: [] } : { ...seat, template },
        };
      },
    });

    test('a namespace that another made first is neither adopted nor deleted', async () => {
      const spec = namespace('contested');
      await connect().checkModel('contested');
      const theirs = await world.cluster.api.create('/api/v1/namespaces', {
        metadata: { name: 'contested' },
      });
      await expect(connect().create(spec)).rejects.toThrow('Wisp did not make it');
      await connect().delete(spec);
      await connect().stripFinalizers(spec);
      expect(await connect().observe(spec)).toBeUndefined();
      expect(await world.namespace('contested')).toEqual(theirs);
    });

    test('a delete does not reach an object that has taken the name since it was seen', async () => {
      const { api } = world.cluster;
      const collection = '/api/v1/namespaces/contract/configmaps';
      const seen = await api.create(collection, { metadata: { name: 'twice' } });
      await api.delete(`${collection}/twice`, seen);
      const successor = await api.create(collection, { metadata: { name: 'twice' } });
      await expect(api.delete(`${collection}/twice`, seen)).rejects.toThrow('UID');
      await expect(
        api.patch(`${collection}/twice`, seen, { metadata: { finalizers: null } }),
      ).rejects.toThrow(/uid/i);
      expect(await api.read(`${collection}/twice`)).toEqual(successor);
    });
  });
}
