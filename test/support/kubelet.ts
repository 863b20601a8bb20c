// Stands in for a node and its storage, which need a container runtime: it runs each Pod's command under bubblewrap.

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, mkdtempSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ifAbsent } from '../../shared/contract/kubernetes/cluster.ts';
import type { TestCluster } from './kubernetes.ts';
import { requireProgram, withOwnUsrBin } from './programs.ts';

const NODE = 'test-node';

/** Its pods share this host's network. */
function fieldOf({ valueFrom }): string | undefined {
  return { 'status.podIP': '127.0.0.1' }[valueFrom.fieldRef.fieldPath];
}

/** It serves the namespaces that it is told to. It ignores the image, and gives each claim a directory. */
export class Kubelet {
  readonly #cluster: TestCluster;
  readonly #namespaces = new Set<string>();
  readonly #containers = new Map<string, { name: string; child: ChildProcess }>();
  readonly #running: Promise<void>;
  #stopped = false;

  constructor(cluster: TestCluster) {
    requireProgram('bwrap');
    this.#cluster = cluster;
    this.#running = this.#run();
  }

  serve(namespace: string): void {
    this.#namespaces.add(namespace);
  }

  /** As if the node had died: its containers end, and nothing confirms that. */
  async abandon(namespace: string): Promise<void> {
    this.#namespaces.delete(namespace);
    for (const [uid, { name }] of this.#containers)
      if (name.startsWith(`${namespace}/`)) await this.#end(uid);
  }

  /** Signals every process of a pod, named as `namespace/name`. One that is killed is started again. */
  signal(pod: string, signal: NodeJS.Signals): void {
    process.kill(-this.#containers.get(this.#uidOf(pod)).child.pid, signal);
  }

  /** Where one of a pod's `emptyDir` or projected volumes is on this host. */
  podVolume(pod: string, volume: string): string {
    return join(this.#cluster.directory, 'pods', this.#uidOf(pod), volume);
  }

  volumeDirectory(persistentVolume: string): string {
    return join(this.#cluster.directory, 'volumes', persistentVolume);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#running;
    for (const uid of this.#containers.keys()) await this.#end(uid);
  }

  #uidOf(pod: string): string {
    const [uid] = [...this.#containers].find(([, { name }]) => name === pod) ?? [];
    if (!uid) throw new Error(`pod ${pod} does not run`);
    return uid;
  }

  async #run(): Promise<void> {
    for (; !this.#stopped; await sleep(300)) {
      // Like a real one, it rides out a cluster that is down and a pod that goes while it is being started.
      if (this.#namespaces.size > 0) await this.#sync().catch(() => {});
    }
  }

  async #sync(): Promise<void> {
    const { api } = this.#cluster;
    const { items } = await api.read('/api/v1/pods?labelSelector=wisp/model');
    for (const uid of this.#containers.keys())
      if (!items.some(({ metadata }) => metadata.uid === uid)) await this.#end(uid);
    for (const pod of items) {
      const { namespace, name, uid, deletionTimestamp } = pod.metadata;
      if (!this.#namespaces.has(namespace)) continue;
      const path = `/api/v1/namespaces/${namespace}/pods/${name}`;
      if (deletionTimestamp) {
        await this.#end(uid);
        await api.delete(path, pod, { gracePeriodSeconds: 0 });
      } else if (!this.#containers.has(uid)) await this.#start(pod, path).catch(ifAbsent);
    }
  }

  async #start(pod, path: string): Promise<void> {
    const { namespace, name, uid } = pod.metadata;
    const [container] = pod.spec.containers;
    const sources = new Map<string, string | undefined>();
    for (const volume of pod.spec.volumes) sources.set(volume.name, await this.#prepare(pod, volume));
    if ([...sources.values()].includes(undefined)) return;
    if (!pod.spec.nodeName)
      await this.#cluster.api.create(`${path}/binding`, { metadata: { name }, target: { name: NODE } });
    const mounts = container.volumeMounts.flatMap((mount) => [
      '--bind',
      sources.get(mount.name),
      mount.mountPath,
    ]);
    const isolation =
      '--dev-bind / / --tmpfs /var/lib --tmpfs /run --unshare-pid --proc /proc --die-with-parent';
    const env = {
      PATH: process.env.PATH,
      ...Object.fromEntries(container.env.map((each) => [each.name, each.value ?? fieldOf(each)])),
    };
    const log = openSync(join(this.#cluster.directory, `${namespace}.${name}.log`), 'a');
    const layer = mkdtempSync(join(this.#cluster.directory, 'container-'));
    const [program, ...ownBin] = withOwnUsrBin(join(layer, 'bin'), join(layer, 'work'));
    const child = spawn(
      program,
      [...ownBin, 'bwrap', ...isolation.split(' '), ...mounts, ...container.command],
      {
        env,
        detached: true,
        stdio: ['ignore', log, log],
      },
    );
    closeSync(log);
    this.#containers.set(uid, { name: `${namespace}/${name}`, child });
    child.on('exit', () => this.#containers.delete(uid));
  }

  /** Gives the volume's directory, or undefined while its claim is not bound. */
  async #prepare({ metadata: { namespace, name, uid }, spec }, volume): Promise<string | undefined> {
    const { api } = this.#cluster;
    if (volume.persistentVolumeClaim)
      return this.#provision(namespace, volume.persistentVolumeClaim.claimName);
    const directory = join(this.#cluster.directory, 'pods', uid, volume.name);
    mkdirSync(directory, { recursive: true });
    for (const { serviceAccountToken: wanted } of volume.projected?.sources ?? []) {
      const { status } = await api.create(
        `/api/v1/namespaces/${namespace}/serviceaccounts/${spec.serviceAccountName}/token`,
        {
          spec: {
            audiences: [wanted.audience],
            boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name, uid },
          },
        },
      );
      writeFileSync(join(directory, wanted.path), status.token);
    }
    return directory;
  }

  /** The reclaim policy is Delete, as a storage class's is by default. */
  async #provision(namespace: string, name: string): Promise<string | undefined> {
    const { api } = this.#cluster;
    const { metadata, spec } = await api.read(
      `/api/v1/namespaces/${namespace}/persistentvolumeclaims/${name}`,
    );
    if (spec.volumeName) return this.volumeDirectory(spec.volumeName);
    const volume = `pvc-${metadata.uid}`;
    if (mkdirSync(this.volumeDirectory(volume), { recursive: true })) {
      await api.create('/api/v1/persistentvolumes', {
        metadata: { name: volume, annotations: { 'pv.kubernetes.io/provisioned-by': 'test.example.com' } },
        spec: {
          accessModes: spec.accessModes,
          capacity: spec.resources.requests,
          storageClassName: spec.storageClassName,
          claimRef: { namespace, name, uid: metadata.uid },
          persistentVolumeReclaimPolicy: 'Delete',
          csi: { driver: 'test.example.com', volumeHandle: volume },
        },
      });
    }
    return undefined;
  }

  async #end(uid: string): Promise<void> {
    const { child } = this.#containers.get(uid) ?? {};
    if (!child) return;
    process.kill(-child.pid, 'SIGKILL');
    await once(child, 'exit');
  }
}
