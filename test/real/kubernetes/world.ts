import { expect, vi } from 'vitest';
import { readAll } from '../../../shared/contract/api/paging.ts';
import { Charms } from '../../support/charms.ts';
import { eventually, startController, type TestController } from '../../support/cli.ts';
import { Kubelet } from '../../support/kubelet.ts';
import { startCluster, type TestCluster } from '../../support/kubernetes.ts';
import { expectNoResidue } from '../../support/residue.ts';

/** A cluster, and a controller that has it as the cloud `k8s`. */
export class World {
  readonly charms = new Charms();
  cluster!: TestCluster;
  kubelet!: Kubelet;
  wisp!: TestController;

  async start(): Promise<void> {
    await Promise.all([
      startCluster().then((cluster) => Object.assign(this, { cluster, kubelet: new Kubelet(cluster) })),
      startController({ config: { 'agent-lost-after': '10s' } }).then((wisp) =>
        Object.assign(this, { wisp }),
      ),
    ]);
    const added = await this.wisp.ok('add-k8s k8s', { env: { KUBECONFIG: this.cluster.kubeconfig } });
    expect(added.stderr).toContain(
      'wisp stop-controller test && wisp start-controller test --listen ADDRESS',
    );
  }

  /** Real pods can reach a local controller in no other way. */
  async listenWithTls(): Promise<void> {
    await this.wisp.ok('stop-controller test');
    await this.wisp.ok('start-controller test --listen 127.0.0.1');
  }

  async stop(): Promise<void> {
    try {
      if (this.wisp) await expectNoResidue(this.wisp);
    } finally {
      await this.kubelet?.stop();
      // First, so that the servers end even if the controller's last checks fail.
      await this.cluster?.stop();
      await this.wisp?.stop();
      this.charms.dispose();
    }
  }

  /** Returns once the controller knows that the namespace is made. */
  async addModel(name: string, config = {}): Promise<void> {
    await this.wisp.client.call('addModel', { name, cloud: 'k8s', config });
    await eventually(() => this.cluster.api.read(`/api/v1/namespaces/${name}/services/units`));
    await eventually(() => this.cluster.api.read(`/api/v1/namespaces/${name}/serviceaccounts/default`));
  }

  namespace(name: string) {
    return this.cluster.api.find(`/api/v1/namespaces/${name}`);
  }

  async names(namespace: string, kind: string): Promise<string[]> {
    const root = kind === 'statefulsets' ? '/apis/apps/v1' : '/api/v1';
    return (await this.cluster.api.list(`${root}/namespaces/${namespace}/${kind}`)).map(
      ({ metadata }) => metadata.name,
    );
  }

  async leftovers(model: string) {
    const all = await readAll((cursor) => this.wisp.client.call('listLeftovers', { cursor }));
    return all.filter((leftover) => leftover.model === model);
  }

  /** Waits until neither the controller nor the cluster has anything of the model. */
  untilGone(model: string): Promise<void> {
    return slowly(async () => {
      expect((await this.wisp.client.call('destruction', { model })).phase).toBe('done');
      expect(await this.leftovers(model)).toEqual([]);
      expect(await this.namespace(model)).toBeUndefined();
    });
  }
}

/** For waits of many seconds, of which a dozen run at once. */
export function slowly<Value>(check: () => Promise<Value>): Promise<Value> {
  return vi.waitFor(check, { timeout: 150_000, interval: 700 });
}
