import type { V1Namespace, V1Service } from '@kubernetes/client-node';
import { type Cluster, ifAbsent, ifTaken, retryConflicts } from '../../contract/kubernetes/cluster.ts';
import { LABELS } from '../../contract/kubernetes/labels.ts';
import { SECOND } from '../../contract/text/duration.ts';
import type { ResourceDetails, ResourceRef } from '../../records/entities/resource.ts';
import { labelsOf, NAMESPACES, type Ownership, pathIn, UNITS_SERVICE } from './names.ts';
import { contentOf, describeObstacles, forceOut, isObstacle, unavailableApis } from './obstacles.ts';

/** How long deleting a namespace normally takes. Kubernetes waits 5 s before it even starts. */
const USUAL_DELETION = 10 * SECOND;

interface Found {
  name: string;
  path: string;
  namespace: V1Namespace;
}

/** The namespace of one model. */
export class ModelNamespace {
  readonly #cluster: Cluster;
  readonly #owner: Ownership;
  readonly #labels: Record<string, string>;

  constructor(cluster: Cluster, owner: Ownership, { id }: ResourceRef) {
    this.#cluster = cluster;
    this.#owner = owner;
    this.#labels = { ...labelsOf(owner), [LABELS.resource]: id };
  }

  async create(name: string): Promise<ResourceDetails> {
    const cluster = this.#cluster;
    await cluster
      .create<V1Namespace>(NAMESPACES, { metadata: { name, labels: this.#labels } })
      .catch(ifTaken);
    if (!(await this.#find()))
      throw new Error(`namespace "${name}" exists, and Wisp did not make it for this model`);
    const labels = labelsOf(this.#owner);
    const service: V1Service = {
      metadata: { name: UNITS_SERVICE, labels },
      spec: { clusterIP: 'None', selector: labels, publishNotReadyAddresses: true },
    };
    await cluster.create(pathIn(name, 'services'), service).catch(ifTaken);
    return { location: `namespace/${name}` };
  }

  async observe(): Promise<ResourceDetails | undefined> {
    const found = await this.#find();
    if (!found) return undefined;
    const location = `namespace/${found.name}`;
    const terminating = found.namespace.metadata?.deletionTimestamp;
    return terminating ? { location, heldBy: await this.#explain(found) } : { location };
  }

  async delete(): Promise<void> {
    const found = await this.#find();
    if (found && !found.namespace.metadata?.deletionTimestamp)
      await this.#cluster.delete(found.path, found.namespace);
  }

  async release(): Promise<void> {
    const found = await this.#find();
    const labels = Object.fromEntries(Object.keys(this.#labels).map((label) => [label, null]));
    if (found) await this.#cluster.patch(found.path, found.namespace, { metadata: { labels } });
  }

  /**
   * The namespace is finalized last. Otherwise its remaining objects would stay in etcd, and reappear in a new
   * namespace of that name.
   */
  async stripFinalizers(): Promise<void> {
    const cluster = this.#cluster;
    const found = await this.#find();
    if (!found?.namespace.metadata?.deletionTimestamp) return;
    await forceOut(cluster, await contentOf(cluster, found.name));
    if ((await contentOf(cluster, found.name)).some(({ kind }) => kind !== 'Event')) return;
    await retryConflicts(async () => {
      const { namespace } = (await this.#find()) ?? {};
      if (!namespace) return;
      const finalized = { metadata: { ...namespace.metadata, finalizers: [] }, spec: { finalizers: [] } };
      await cluster.replace(`${found.path}/finalize`, finalized).catch(ifAbsent);
    });
  }

  async #find(): Promise<Found | undefined> {
    const labelSelector = Object.entries(this.#labels)
      .map((pair) => pair.join('='))
      .join(',');
    const search = new URLSearchParams({ labelSelector });
    const [namespace] = (await this.#cluster.read<{ items: V1Namespace[] }>(`${NAMESPACES}?${search}`)).items;
    const name = namespace?.metadata?.name ?? '';
    return namespace && { name, path: `${NAMESPACES}/${name}`, namespace };
  }

  async #explain({ name, namespace: { metadata, spec, status } }: Found): Promise<string> {
    const cluster = this.#cluster;
    const conditions = (status?.conditions ?? []).filter((condition) => condition.status === 'True');
    const age = Date.now() - new Date(metadata?.deletionTimestamp ?? 0).getTime();
    if (conditions.length === 0 && age < USUAL_DELETION) return 'it is Terminating';
    const own = [...(metadata?.finalizers ?? []), ...(spec?.finalizers ?? [])].filter(
      (each) => each !== 'kubernetes',
    );
    const [content, apis] = await Promise.all([contentOf(cluster, name), unavailableApis(cluster)]);
    return [
      'it is Terminating',
      ...own.map((finalizer) => `it has the finalizer ${finalizer}`),
      ...(await describeObstacles(cluster, content.filter(isObstacle))),
      ...apis,
      ...conditions.map(({ type, message }) => `${type}: ${message}`),
    ].join('; ');
  }
}
