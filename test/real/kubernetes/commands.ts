import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeYaml } from '../../../shared/contract/text/write-yaml.ts';
import { slowly, type World } from './world.ts';

export function describeClusterCommands(world: World): void {
  const accounts = async () => {
    const paths = ['clusterroles', 'clusterrolebindings'].map(
      (kind) => `/apis/rbac.authorization.k8s.io/v1/${kind}`,
    );
    paths.push(...['serviceaccounts', 'secrets'].map((kind) => `/api/v1/namespaces/kube-system/${kind}`));
    const labelSelector = 'app.kubernetes.io/managed-by=wisp';
    return Promise.all(
      paths.map(async (path) => (await world.cluster.api.list(path, { labelSelector })).length),
    );
  };

  test('add-k8s runs an exec plugin only on the client, and it and remove-k8s leave nothing behind', async () => {
    const { wisp, cluster } = world;
    const directory = join(wisp.scratch, 'kube');
    mkdirSync(directory);
    const credential = {
      apiVersion: 'client.authentication.k8s.io/v1',
      kind: 'ExecCredential',
      status: { token: cluster.token },
    };
    writeFileSync(join(directory, 'plugin'), `#!/bin/sh\necho '${JSON.stringify(credential)}'\nrm "$0"\n`, {
      mode: 0o755,
    });
    const contexts = [{ name: 'plugin', context: { cluster: 'test', user: 'plugin' } }];
    const users = [
      { name: 'plugin', user: { exec: { apiVersion: credential.apiVersion, command: './plugin' } } },
    ];
    writeFileSync(join(directory, 'config'), writeYaml({ 'current-context': 'plugin', contexts, users }));
    const env = { KUBECONFIG: `${directory}/config:${cluster.kubeconfig}` };

    expect(await wisp.ok('add-k8s second', { env })).toMatchObject({ stderr: '' });
    expect(await accounts()).toEqual([2, 2, 2, 2]);
    expect((await wisp.run('add-k8s third', { env })).stderr).toContain(
      'user "plugin" of the kubeconfig could not sign in',
    );
    await wisp.client.call('addModel', { name: 'on-second', cloud: 'second' });
    expect((await wisp.run('remove-k8s second')).stderr).toContain('is needed by model "on-second"');
    await wisp.ok('destroy-model on-second --no-prompt');
    expect(await wisp.ok('remove-k8s second')).toMatchObject({ stderr: '' });
    await slowly(async () => expect(await accounts()).toEqual([1, 1, 1, 1]));
  });

  test("add-model refuses another's namespace and a name that Kubernetes does not take, and leaves nothing", async () => {
    for (const [name, cause] of [
      ['kube-public', 'the cluster already has a namespace "kube-public"'],
      ['dash-', 'RFC 1123 label'],
    ]) {
      await expect(world.wisp.client.call('addModel', { name, cloud: 'k8s' })).rejects.toThrow(cause);
      await expect(world.wisp.status(name)).rejects.toThrow('not found');
    }
  });

  test('a cloud is refused if the controller cannot use its credential or trust its certificate', async () => {
    const { endpoint, caCertificate } = world.cluster;
    const credential = { name: 'wrong', authType: 'oauth2', attributes: { Token: 'wrong' } };
    const add = (more) =>
      world.wisp.client.call('addCloud', {
        name: 'wrong',
        type: 'kubernetes',
        endpoint,
        credential,
        ...more,
      });
    await expect(add({ caCertificate })).rejects.toThrow('does not accept the credential');
    await expect(add({})).rejects.toThrow(/is unreachable .*certificate/);
  });
}
