// A real Kubernetes control plane on loopback. It has no nodes, so no Pod runs unless `Kubelet` starts it.

import { type ChildProcess, spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pRetry, { AbortError } from 'p-retry';
import { Cluster } from '../../shared/contract/kubernetes/cluster.ts';
import { writeYaml } from '../../shared/contract/text/write-yaml.ts';
import { freePorts } from './ports.ts';
import { requireProgram } from './programs.ts';

const CONTROLLERS = [
  'namespace',
  'garbagecollector',
  'serviceaccount',
  'serviceaccount-token',
  'statefulset',
  'pvc-protection',
  'pv-protection',
  'persistentvolume-binder',
];

export class TestCluster {
  readonly directory = mkdtempSync(join(tmpdir(), 'wisp-kubernetes-'));
  /** An admin's. */
  readonly kubeconfig = join(this.directory, 'kubeconfig');
  readonly token = randomUUID();
  readonly endpoint: string;
  /** Calls the API as that admin. */
  api!: Cluster;
  readonly #ports: number[];
  readonly #servers = new Map<string, ChildProcess>();

  constructor(ports: number[]) {
    this.#ports = ports;
    this.endpoint = `https://127.0.0.1:${ports[0]}`;
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    writeFileSync(join(this.directory, 'sa.key'), privateKey.export({ type: 'pkcs1', format: 'pem' }));
    writeFileSync(join(this.directory, 'tokens.csv'), `${this.token},admin,1,system:masters\n`);
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'test',
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'admin' } }],
      clusters: [
        { name: 'test', cluster: { server: this.endpoint, 'certificate-authority': 'certs/apiserver.crt' } },
      ],
      users: [{ name: 'admin', user: { token: this.token } }],
    };
    writeFileSync(this.kubeconfig, writeYaml(config));
  }

  get caCertificate(): string {
    return readFileSync(join(this.directory, 'certs/apiserver.crt'), 'utf8');
  }

  /** Starts the servers, with the data that they had. */
  async up(): Promise<void> {
    const [port, etcdPort, peerPort] = this.#ports;
    const [etcd, peer] = [etcdPort, peerPort].map((each) => `http://127.0.0.1:${each}`);
    this.#run('etcd', {
      'data-dir': 'etcd',
      'listen-client-urls': etcd,
      'advertise-client-urls': etcd,
      'listen-peer-urls': peer,
      'initial-advertise-peer-urls': peer,
      'initial-cluster': `default=${peer}`,
    });
    this.#run('kube-apiserver', {
      'etcd-servers': etcd,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'endpoint-reconciler-type': 'none',
      'secure-port': port,
      'cert-dir': 'certs',
      'token-auth-file': 'tokens.csv',
      'authorization-mode': 'RBAC',
      'service-account-issuer': this.endpoint,
      'service-account-key-file': 'sa.key',
      'service-account-signing-key-file': 'sa.key',
      'service-cluster-ip-range': '10.0.0.0/24',
    });
    await this.#until(async () => {
      const headers = { authorization: `Bearer ${this.token}` };
      this.api = new Cluster(this.endpoint, { ca: this.caCertificate, headers });
      await this.api.read('/api/v1/namespaces/kube-system');
      // The controller manager gives up if this takes ten seconds, as it can on a busy machine.
      const [health] = await once(
        get(`${this.endpoint}/healthz`, { ca: this.caCertificate, headers }),
        'response',
      );
      if (health.resume().statusCode !== 200) throw new Error('the API server is not healthy yet');
    });
    this.#run('kube-controller-manager', {
      kubeconfig: this.kubeconfig,
      'bind-address': '127.0.0.1',
      'secure-port': 0,
      'leader-elect': false,
      'service-account-private-key-file': 'sa.key',
      'root-ca-file': 'certs/apiserver.crt',
      'flex-volume-plugin-dir': 'plugins',
      controllers: CONTROLLERS.join(','),
    });
    await this.#until(() => this.api.read('/api/v1/namespaces/default/serviceaccounts/default'));
  }

  /** Kills the servers, as a power cut would. */
  async down(): Promise<void> {
    const running = [...this.#servers.values()].filter(isAlive);
    this.#servers.clear();
    await Promise.all(running.map((server) => server.kill('SIGKILL') && once(server, 'exit')));
  }

  async stop(): Promise<void> {
    await this.down();
    rmSync(this.directory, { recursive: true, force: true });
  }

  #run(program: string, flags: Record<string, unknown>): void {
    const log = openSync(join(this.directory, `${program}.log`), 'a');
    const words = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    this.#servers.set(program, spawn(program, words, { cwd: this.directory, stdio: ['ignore', log, log] }));
    closeSync(log);
  }

  async #until(check: () => Promise<unknown>): Promise<void> {
    const attempt = () => {
      const [ended] = [...this.#servers].find(([, server]) => !isAlive(server)) ?? [];
      if (!ended) return check();
      const log = readFileSync(join(this.directory, `${ended}.log`), 'utf8');
      throw new AbortError(`${ended} has ended:\n${log.slice(-2000)}`);
    };
    await pRetry(attempt, { retries: Infinity, factor: 1, minTimeout: 200, maxRetryTime: 110_000 });
  }
}

function isAlive({ exitCode, signalCode }: ChildProcess): boolean {
  return exitCode === null && signalCode === null;
}

/** Call `stop` when done. */
export async function startCluster(): Promise<TestCluster> {
  for (const program of ['etcd', 'kube-apiserver', 'kube-controller-manager']) requireProgram(program);
  const cluster = new TestCluster(await freePorts(3));
  try {
    await cluster.up();
  } catch (error) {
    await cluster.stop();
    throw error;
  }
  return cluster;
}
