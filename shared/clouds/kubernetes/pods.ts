import type { KubernetesObject, V1Pod, V1StatefulSet } from '@kubernetes/client-node';
import type { AgentConfig } from '../../contract/host/machine-directory.ts';
import { type Cluster, retryConflicts } from '../../contract/kubernetes/cluster.ts';
import { LABELS } from '../../contract/kubernetes/labels.ts';
import type { ResourceDetails } from '../../records/entities/resource.ts';
import {
  ifOwned,
  labelsOf,
  NAMESPACES,
  type Ownership,
  type PodPayload,
  pathIn,
  podLocation,
  podName,
  type Replica,
  UNITS_SERVICE,
} from './names.ts';
import { describeObstacle, forceOut, type Located } from './obstacles.ts';
import { claimSpec, podTemplate } from './pod-template.ts';

// Kubernetes replaces pods, so Wisp tags a unit's seat instead:
// an annotation on the StatefulSet, from ordinal to resource id.

const SEAT = 'wisp/pod-';

/** Resource ids by ordinal. */
export function seatsOf(set: KubernetesObject | undefined): Map<number, string> {
  const annotations = Object.entries(set?.metadata?.annotations ?? {});
  return new Map(
    annotations.flatMap(([key, id]) => (key.startsWith(SEAT) ? [[Number(key.slice(SEAT.length)), id]] : [])),
  );
}

export async function findSet(
  cluster: Cluster,
  owner: Ownership,
  { namespace, application }: Replica,
): Promise<V1StatefulSet | undefined> {
  return ifOwned(owner, await cluster.find<V1StatefulSet>(pathIn(namespace, 'statefulsets', application)));
}

/** Someone may have deleted the namespace, and made another of its name. */
export async function requireNamespace(cluster: Cluster, owner: Ownership, name: string): Promise<void> {
  if (!ifOwned(owner, await cluster.find<KubernetesObject>(`${NAMESPACES}/${name}`)))
    throw new Error(`the model's namespace "${name}" has been deleted`);
}

/** The pod of one unit. An application's StatefulSet is created with its first pod, and deleted with its last. */
export class UnitPod {
  readonly #cluster: Cluster;
  readonly #owner: Ownership;
  readonly #id: string;
  readonly #payload: PodPayload;
  readonly #setPath: string;

  constructor(cluster: Cluster, owner: Ownership, id: string, payload: PodPayload) {
    this.#cluster = cluster;
    this.#owner = owner;
    this.#id = id;
    this.#payload = payload;
    this.#setPath = pathIn(payload.namespace, 'statefulsets', payload.application);
  }

  async create(agent: AgentConfig, constraints: string | undefined): Promise<ResourceDetails> {
    const cluster = this.#cluster;
    const { namespace, application: name, ordinal } = this.#payload;
    await requireNamespace(cluster, this.#owner, namespace);
    const template = podTemplate(this.#payload, agent, constraints);
    const annotations = { [`${SEAT}${ordinal}`]: this.#id };
    await retryConflicts(async () => {
      const set = await cluster.find<V1StatefulSet>(this.#setPath);
      if (!set) return cluster.create(pathIn(namespace, 'statefulsets'), this.#newSet(annotations, template));
      if (!ifOwned(this.#owner, set))
        throw new Error(`StatefulSet "${name}" exists, and Wisp did not make it`);
      if (set.metadata?.deletionTimestamp) throw new Error(`StatefulSet "${name}" is still being deleted`);
      const spec = { ...template.spec, nodeSelector: template.spec?.nodeSelector ?? null };
      return cluster.patch(this.#setPath, set, { metadata: { annotations }, spec: { template: { spec } } });
    });
    await this.#resize();
    return this.#details();
  }

  async observe(): Promise<ResourceDetails | undefined> {
    const set = await findSet(this.#cluster, this.#owner, this.#payload);
    const seats = seatsOf(set);
    const { ordinal } = this.#payload;
    if (seats.has(ordinal)) return seats.get(ordinal) === this.#id ? this.#details() : undefined;
    if (seats.size > 0 && ordinal < (set?.spec?.replicas ?? 0)) {
      const last = podName({ ...this.#payload, ordinal: Math.max(...seats.keys()) });
      return {
        ...this.#details(),
        heldBy: `a StatefulSet shrinks from its end, so pod ${last} must go first`,
      };
    }
    const [remnant] = await this.#remnants();
    return remnant && { ...this.#details(), heldBy: await describeObstacle(this.#cluster, remnant) };
  }

  /** Gives up the seat. The StatefulSet controller or the garbage collector then deletes the pod. */
  async delete(): Promise<void> {
    const set = await findSet(this.#cluster, this.#owner, this.#payload);
    const { ordinal } = this.#payload;
    if (set && seatsOf(set).get(ordinal) === this.#id)
      await this.#cluster.patch(this.#setPath, set, {
        metadata: { annotations: { [`${SEAT}${ordinal}`]: null } },
      });
    await this.#resize();
  }

  async stripFinalizers(): Promise<void> {
    await forceOut(this.#cluster, await this.#remnants());
  }

  #details(): ResourceDetails {
    const { namespace } = this.#payload;
    const name = podName(this.#payload);
    return { location: podLocation(this.#payload), address: `${name}.${UNITS_SERVICE}.${namespace}.svc` };
  }

  /** The pod if its StatefulSet no longer wants it, and the StatefulSet if no seat is left. */
  async #remnants(): Promise<Located[]> {
    const { namespace, ordinal } = this.#payload;
    const path = pathIn(namespace, 'pods', podName(this.#payload));
    const pod = ifOwned(this.#owner, await this.#cluster.find<V1Pod>(path));
    const set = await findSet(this.#cluster, this.#owner, this.#payload);
    const inUse = seatsOf(set).size > 0;
    const wanted = inUse && ordinal < (set?.spec?.replicas ?? 0);
    return [
      ...(pod && !wanted ? [{ kind: 'Pod', path, object: pod }] : []),
      ...(set && !inUse ? [{ kind: 'StatefulSet', path: this.#setPath, object: set }] : []),
    ];
  }

  /** `replicas` covers ordinals 0 to N-1: never add an ordinal that has no unit, or drop one that has. */
  #resize(): Promise<void> {
    return retryConflicts(async () => {
      const set = await findSet(this.#cluster, this.#owner, this.#payload);
      if (!set || set.metadata?.deletionTimestamp) return;
      const seats = seatsOf(set);
      const unchanged = { resourceVersion: set.metadata?.resourceVersion };
      if (seats.size === 0)
        return this.#cluster.delete(this.#setPath, set, {
          preconditions: unchanged,
          propagationPolicy: 'Background',
        });
      let replicas = Math.min(set.spec?.replicas ?? 0, Math.max(...seats.keys()) + 1);
      while (seats.has(replicas)) replicas++;
      if (replicas !== set.spec?.replicas)
        await this.#cluster.patch(this.#setPath, set, { metadata: unchanged, spec: { replicas } });
    });
  }

  #newSet(annotations: Record<string, string>, template: V1Pod): V1StatefulSet {
    const { application: name, claims } = this.#payload;
    const labels = { ...labelsOf(this.#owner), [LABELS.application]: name };
    return {
      metadata: { name, labels, annotations },
      spec: {
        replicas: 0,
        serviceName: UNITS_SERVICE,
        podManagementPolicy: 'Parallel',
        // A new unit's image or constraints must not restart the others.
        updateStrategy: { type: 'OnDelete' },
        selector: { matchLabels: labels },
        template,
        volumeClaimTemplates: claims.map((claim) => ({
          metadata: { name: claim.name, labels },
          spec: claimSpec(claim),
        })),
      },
    };
  }
}
