import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { WispClient } from '../../../shared/contract/api/client.ts';
import { unitsOf } from '../../support/cli.ts';
import { slowly, type World } from './world.ts';

const SETUP = 'data-storage-attached install leader-elected config-changed start';

export function describeUnits(world: World): void {
  const keeper = (name) =>
    world.charms.write(name, {
      metadata: { storage: { data: { type: 'filesystem', location: '/var/lib/keeper' } } },
      hooks: {
        '*-attached': 'echo "$JUJU_UNIT_NAME" >> "$(storage-get location)/owners"',
        start: 'status-set active',
      },
    });
  const untilActive = (model, names) =>
    slowly(async () => {
      const status = await world.wisp.status(model);
      const states = Object.entries(unitsOf(status)).map(([name, unit]) => [
        name,
        unit['workload-status'].current,
        unit['juju-status'].current,
      ]);
      expect(states).toEqual(names.map((name) => [name, 'active', 'idle']));
      return status;
    });
  const volumeOf = (status, id) => status.storage.storage[id].location.replace('PersistentVolume ', '');
  const owners = (volume) => readFileSync(join(world.kubelet.volumeDirectory(volume), 'owners'), 'utf8');
  const policyOf = async (volume) =>
    (await world.cluster.api.read(`/api/v1/persistentvolumes/${volume}`)).spec.persistentVolumeReclaimPolicy;

  test('an application is a StatefulSet that scales, and whose volumes outlive its units and its model', async () => {
    const { wisp, kubelet, cluster } = world;
    await world.addModel('scaled', { 'pod-image': 'example.com/charm:1' });
    kubelet.serve('scaled');
    await wisp.ok([
      'deploy',
      '-m',
      'scaled',
      keeper('store'),
      '-n',
      '2',
      '--storage',
      'data=2G',
      '--constraints',
      'mem=1G cores=2 arch=arm64',
    ]);
    const status = await untilActive('scaled', ['store/0', 'store/1']);
    expect(status).toMatchObject({ model: { type: 'caas' }, applications: { store: { scale: 2 } } });
    expect(status.machines).toEqual({});
    expect(status.applications.store.units['store/1']).toMatchObject({
      'provider-id': 'store-1',
      address: 'store-1.units.scaled.svc',
    });
    expect((await cluster.api.read('/apis/apps/v1/namespaces/scaled/statefulsets/store')).spec).toMatchObject(
      {
        replicas: 2,
        volumeClaimTemplates: [{ spec: { resources: { requests: { storage: '2Gi' } } } }],
        template: {
          spec: {
            nodeSelector: { 'kubernetes.io/arch': 'arm64' },
            containers: [
              { image: 'example.com/charm:1', resources: { requests: { cpu: '2', memory: '1Gi' } } },
            ],
          },
        },
      },
    );

    const layout = 'pwd; /var/lib/juju/tools/machine-*/jujud version; test -x /usr/bin/juju-exec';
    expect((await wisp.ok(['exec', '-m', 'scaled', '--unit', 'store/1', layout])).stdout).toMatch(
      /^\/var\/lib\/juju\/agents\/unit-store-1\/charm\n3\.6\./,
    );

    const state = kubelet.podVolume('scaled/store-1', 'wisp-state');
    const { token } = JSON.parse(readFileSync(join(state, readdirSync(state)[0], 'agent.json'), 'utf8'));
    const agent = new WispClient({ url: wisp.url, token });
    expect((await agent.call('poll', {})).units.map(({ name }) => name)).toEqual(['store/1']);
    const proof = readFileSync(join(kubelet.podVolume('scaled/store-1', 'wisp-proof'), 'token'), 'utf8');

    expect((await wisp.ok('remove-unit -m scaled store --num-units 1')).stdout).toMatch(
      /^store scaled to 1 unit\n- storage data\/1 will be detached/,
    );
    await wisp.ok('scale-application -m scaled store 2');
    await slowly(async () => expect(owners(volumeOf(status, 'data/1'))).toBe('store/1\nstore/1\n'));
    expect(world.charms.trace('store/1')).toMatch(/data-storage-detaching stop remove data-storage-attached/);
    expect((await agent.call('poll', {})).state).toBe('removed');
    const { uuid: model } = await wisp.client.call('showModel', { model: 'scaled' });
    for (const worthless of [proof, cluster.token])
      await expect(agent.call('admitPod', { model, proof: worthless })).rejects.toThrow(
        'no unit of this model',
      );

    await untilActive('scaled', ['store/0', 'store/1']);
    const { stdout } = await wisp.ok('destroy-model scaled --no-prompt --release-storage');
    for (const id of ['data/0', 'data/1']) {
      expect(stdout).toContain(
        `Storage ${id} is released; its data is in PersistentVolume ${volumeOf(status, id)}`,
      );
      expect(await policyOf(volumeOf(status, id))).toBe('Retain');
    }
    await world.untilGone('scaled');
  });

  test("a claim has its pool's class at the deploy, and is mounted at the charm's location", async () => {
    const { wisp, kubelet, cluster, charms } = world;
    await world.addModel('classed', { 'workload-storage': 'usual' });
    kubelet.serve('classed');
    const charm = charms.write('pooled', {
      metadata: {
        storage: { data: { type: 'filesystem', location: '/var/lib/keeper' }, logs: { type: 'filesystem' } },
      },
      hooks: { start: 'note mounted mountpoint /var/lib/keeper\nstatus-set active' },
    });
    await wisp.ok('create-storage-pool -m classed quick storage-class=ssd');
    await wisp.ok([
      'deploy',
      '-m',
      'classed',
      charm,
      '--storage',
      'data=quick,2G',
      '--storage',
      'logs=rootfs',
    ]);
    await wisp.ok('update-storage-pool -m classed quick storage-class=later');
    await wisp.ok('scale-application -m classed pooled 2');
    await untilActive('classed', ['pooled/0', 'pooled/1']);
    const names = await world.names('classed', 'persistentvolumeclaims');
    const claims = await Promise.all(
      names.map((name) => cluster.api.read(`/api/v1/namespaces/classed/persistentvolumeclaims/${name}`)),
    );
    expect(claims.map(({ spec }) => spec.storageClassName)).toEqual(['ssd', 'ssd', 'usual', 'usual']);
    expect(charms.note('pooled/1', 'mounted')).toBe('/var/lib/keeper is a mountpoint');
    await wisp.ok('destroy-model classed --no-prompt --destroy-storage');
    await world.untilGone('classed');
  });

  test('a new container sets its unit up again, and a dead node leaves leftovers that keep released data', async () => {
    const { wisp, kubelet, charms } = world;
    await world.addModel('stranded');
    kubelet.serve('stranded');
    await wisp.ok(['deploy', '-m', 'stranded', keeper('lone')]);
    const volume = volumeOf(await untilActive('stranded', ['lone/0']), 'data/0');
    kubelet.signal('stranded/lone-0', 'SIGKILL');
    await slowly(async () => expect(charms.trace('lone/0')).toBe(`${SETUP} install config-changed start`));

    await kubelet.abandon('stranded');
    await wisp.ok('destroy-model stranded --no-prompt --force --timeout 0 --release-storage');
    const namespace = await slowly(async () => {
      if ((await world.namespace('stranded')).metadata.deletionTimestamp)
        expect(await policyOf(volume)).toBe('Retain');
      const left = Object.fromEntries((await world.leftovers('stranded')).map((each) => [each.kind, each]));
      expect(Object.keys(left).sort()).toEqual(['namespace', 'pod']);
      for (const { heldBy } of Object.values(left))
        expect(heldBy).toContain('Pod lone-0 waits for node test-node');
      expect(left.pod.strippable).toBe(true);
      return left.namespace;
    });
    await wisp.ok(`retry-leftover ${namespace.id} --strip-finalizers`);
    await world.untilGone('stranded');
    expect([await policyOf(volume), owners(volume)]).toEqual(['Retain', 'lone/0\n']);
  });

  test('a unit that is stuck keeps the pods below it, and their numbers, until it is forced', async () => {
    const { wisp, kubelet, charms } = world;
    await world.addModel('holes');
    kubelet.serve('holes');
    const hooks = { start: 'status-set active', stop: '[ "$JUJU_UNIT_NAME" != pair/1 ]' };
    await wisp.ok(['deploy', '-m', 'holes', charms.write('pair', { hooks }), '-n', '2']);
    await untilActive('holes', ['pair/0', 'pair/1']);
    await wisp.ok('scale-application -m holes pair 0');
    await wisp.ok('add-unit -m holes pair');
    await slowly(async () => {
      const { blockers, applications } = await wisp.status('holes');
      expect(blockers).toMatchObject([
        { reason: 'hook-failed' },
        { message: expect.stringContaining('pod pair-1 must go first') },
      ]);
      expect(applications.pair['application-status'].message).toContain('pair/0 waits until the earlier pod');
    });
    await wisp.ok('remove-unit -m holes pair/1 --no-prompt --force --no-wait');
    await untilActive('holes', ['pair/0']);
    expect(await world.names('holes', 'pods')).toEqual(['pair-0']);
    await wisp.ok('destroy-model holes --no-prompt --detach');
    await world.untilGone('holes');
  });
}
