import type { RequestOptions } from 'node:https';
import type { KubernetesObject, V1Namespace, V1Pod, V1TokenReview } from '@kubernetes/client-node';
import { messageOf, WispError } from '../../contract/errors.ts';
import { Cluster, isRefusal } from '../../contract/kubernetes/cluster.ts';
import { CLOUD_SETTINGS, CLUSTER_ROLES, LABELS } from '../../contract/kubernetes/labels.ts';
import type { ResourceDetails, ResourceRef } from '../../records/entities/resource.ts';
import type { CloudWith } from '../capabilities.ts';
import type { CloudAccess, Preparation, ResourceSpec } from '../cloud.ts';
import { StorageClaim } from './claims.ts';
import { claimOf, ifOwned, NAMESPACES, type Ownership, pathIn, podOf } from './names.ts';
import { ModelNamespace } from './namespaces.ts';
import { audienceOf } from './pod-template.ts';
import { findSet, seatsOf, UnitPod } from './pods.ts';

/** A model is a namespace, a machine is a pod of its application's StatefulSet, and a volume is a claim. */
export class KubernetesCloud
  implements CloudWith<'preflight' | 'attestation' | 'finalizers' | 'service-account'>
{
  readonly #access: CloudAccess;
  readonly #cluster: Cluster;

  constructor(access: CloudAccess) {
    this.#access = access;
    this.#cluster = new Cluster(access.definition.endpoint ?? '', requestOptions(access));
  }

  async prepare(): Promise<Preparation> {
    return {};
  }

  observe(resource: ResourceRef): Promise<ResourceDetails | undefined> {
    return this.#any(resource).observe();
  }

  create(spec: ResourceSpec): Promise<ResourceDetails> {
    if (spec.kind === 'machine') return this.#pod(spec).create(spec.agent, spec.constraints);
    return spec.kind === 'volume' ? this.#claim(spec).create() : this.#namespace(spec).create(spec.modelName);
  }

  delete(resource: ResourceRef): Promise<void> {
    return this.#any(resource).delete();
  }

  /** Releasing a pod deletes it: a pod holds no data, and cannot outlive its agent. */
  release(resource: ResourceRef): Promise<void> {
    const target = this.#any(resource);
    return target instanceof UnitPod ? target.delete() : target.release();
  }

  stripFinalizers(resource: ResourceRef): Promise<void> {
    return this.#any(resource).stripFinalizers();
  }

  async list(): Promise<ResourceRef[]> {
    const labelSelector = `${LABELS.controller}=${this.#access.controllerUuid}`;
    const tagged = ({ metadata }: KubernetesObject): string[] =>
      [metadata?.labels?.[LABELS.resource] ?? []].flat();
    const of = async (kind: ResourceRef['kind'], path: string, idsOf = tagged): Promise<ResourceRef[]> =>
      (await this.#cluster.list(path, { labelSelector })).flatMap((object) =>
        idsOf(object).map((id) => ({ id, kind, modelUuid: object.metadata?.labels?.[LABELS.model] ?? '' })),
      );
    const found = await Promise.all([
      of('namespace', NAMESPACES),
      of('machine', '/apis/apps/v1/statefulsets', (set) => [...seatsOf(set).values()]),
      of('volume', '/api/v1/persistentvolumeclaims'),
    ]);
    return found.flat();
  }

  async checkAccess(): Promise<void> {
    await this.#cluster.read(`${NAMESPACES}?limit=1`);
  }

  /** A dry run has the cluster judge the name, the credential's rights and its own policies. */
  async checkModel(name: string): Promise<void> {
    try {
      await this.#cluster.create<V1Namespace>(`${NAMESPACES}?dryRun=All`, { metadata: { name } });
    } catch (error) {
      if (!isRefusal(error, 409)) throw error;
      const { metadata } = (await this.#cluster.find<V1Namespace>(`${NAMESPACES}/${name}`)) ?? {};
      const ours = metadata?.labels?.[LABELS.controller] === this.#access.controllerUuid;
      throw new WispError(
        'already-exists',
        `the cluster already has a namespace "${name}"${metadata?.deletionTimestamp ? ', which is Terminating' : ''}`,
        ours
          ? 'An earlier model left it. See "wisp leftovers", or choose another name.'
          : 'Choose another name.',
      );
    }
  }

  async identify(modelUuid: string, proof: string): Promise<string | undefined> {
    const audience = audienceOf(this.#access.controllerUuid);
    const { status } = await this.#cluster.create<V1TokenReview>(
      '/apis/authentication.k8s.io/v1/tokenreviews',
      {
        spec: { token: proof, audiences: [audience] },
      },
    );
    if (!status?.authenticated || !status.audiences?.includes(audience)) return undefined;
    const [, namespace] = /^system:serviceaccount:([^:]+):/.exec(status.user?.username ?? '') ?? [];
    const bound = (field: string): string | undefined =>
      status.user?.extra?.[`authentication.kubernetes.io/pod-${field}`]?.[0];
    const [name, application, ordinal] = /^(.+)-(0|[1-9]\d*)$/.exec(bound('name') ?? '') ?? [];
    if (!namespace || !application) return undefined;
    const owner = this.#ownerOf({ modelUuid });
    const { metadata } =
      ifOwned(owner, await this.#cluster.find<V1Pod>(pathIn(namespace, 'pods', name))) ?? {};
    if (!metadata || metadata.uid !== bound('uid') || metadata.deletionTimestamp) return undefined;
    const set = await findSet(this.#cluster, owner, { namespace, application, ordinal: Number(ordinal) });
    const member = metadata.ownerReferences?.some(({ uid }) => uid === set?.metadata?.uid);
    return member ? seatsOf(set).get(Number(ordinal)) : undefined;
  }

  /** Deletes the ClusterRole. The garbage collector then deletes the service account, its binding and its token. */
  async deleteAccount(): Promise<void> {
    const name = this.#access.definition.settings?.[CLOUD_SETTINGS.role];
    if (!name) return;
    const path = `${CLUSTER_ROLES}/${encodeURIComponent(name)}`;
    try {
      const role = await this.#cluster.find<KubernetesObject>(path);
      if (role?.metadata?.labels?.[LABELS.controller] === this.#access.controllerUuid)
        await this.#cluster.delete(path, role);
    } catch (error) {
      throw new Error(`${messageOf(error)}. Run "kubectl delete clusterrole ${name}".`);
    }
  }

  #any(resource: ResourceRef): UnitPod | StorageClaim | ModelNamespace {
    if (resource.kind === 'machine') return this.#pod(resource);
    return resource.kind === 'volume' ? this.#claim(resource) : this.#namespace(resource);
  }

  #pod(resource: ResourceRef): UnitPod {
    return new UnitPod(this.#cluster, this.#ownerOf(resource), resource.id, podOf(resource));
  }

  #claim(resource: ResourceRef): StorageClaim {
    return new StorageClaim(this.#cluster, this.#ownerOf(resource), resource.id, claimOf(resource));
  }

  #namespace(resource: ResourceRef): ModelNamespace {
    return new ModelNamespace(this.#cluster, this.#ownerOf(resource), resource);
  }

  #ownerOf({ modelUuid }: Pick<ResourceRef, 'modelUuid'>): Ownership {
    return { controllerUuid: this.#access.controllerUuid, modelUuid };
  }
}

function requestOptions({
  definition: { caCertificate, settings = {} },
  credential,
}: CloudAccess): RequestOptions {
  const { Token: token, ClientCertificateData: cert, ClientKeyData: key } = credential?.attributes ?? {};
  return {
    ca: caCertificate,
    servername: settings[CLOUD_SETTINGS.serverName],
    rejectUnauthorized: settings[CLOUD_SETTINGS.skipTlsVerify] !== 'true',
    cert,
    key,
    headers: token ? { authorization: `Bearer ${token.trim()}` } : {},
  };
}
