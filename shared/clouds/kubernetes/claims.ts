import type { V1PersistentVolume, V1PersistentVolumeClaim } from '@kubernetes/client-node';
import { type Cluster, ifAbsent, ifTaken, retryConflicts } from '../../contract/kubernetes/cluster.ts';
import { LABELS } from '../../contract/kubernetes/labels.ts';
import type { ResourceDetails } from '../../records/entities/resource.ts';
import {
  type ClaimPayload,
  claimLocation,
  claimName,
  ifOwned,
  labelsOf,
  type Ownership,
  pathIn,
  podName,
} from './names.ts';
import { describeObstacle, forceOut, type Located } from './obstacles.ts';
import { claimSpec } from './pod-template.ts';
import { findSet, requireNamespace } from './pods.ts';

/**
 * The PersistentVolumeClaim of one storage instance.
 * The StatefulSet controller creates the same claim if it gets there first.
 */
export class StorageClaim {
  readonly #cluster: Cluster;
  readonly #owner: Ownership;
  readonly #id: string;
  readonly #payload: ClaimPayload;
  readonly #path: string;

  constructor(cluster: Cluster, owner: Ownership, id: string, payload: ClaimPayload) {
    this.#cluster = cluster;
    this.#owner = owner;
    this.#id = id;
    this.#payload = payload;
    this.#path = pathIn(payload.namespace, 'persistentvolumeclaims', claimName(payload));
  }

  async create(): Promise<ResourceDetails> {
    const { namespace, application, template } = this.#payload;
    const name = claimName(this.#payload);
    await requireNamespace(this.#cluster, this.#owner, namespace);
    const labels = {
      ...labelsOf(this.#owner),
      [LABELS.application]: application,
      [LABELS.resource]: this.#id,
    };
    await this.#cluster
      .create(pathIn(namespace, 'persistentvolumeclaims'), {
        metadata: { name, labels },
        spec: claimSpec(template),
      })
      .catch(ifTaken);
    const claim = await this.#find();
    if (!claim || claim.metadata?.deletionTimestamp)
      throw new Error(`an earlier claim "${name}" is in the way`);
    if (!claim.metadata?.labels?.[LABELS.resource])
      await this.#cluster.patch(this.#path, claim, { metadata: { labels } });
    return this.#details(claim);
  }

  async observe(): Promise<ResourceDetails | undefined> {
    const claim = await this.#find();
    if (!claim) return undefined;
    if (!claim.metadata?.deletionTimestamp) {
      const heldBy = (await this.#isWanted()) ? `pod ${podName(this.#payload)} still mounts it` : undefined;
      return { ...this.#details(claim), heldBy };
    }
    return { ...this.#details(claim), heldBy: await describeObstacle(this.#cluster, this.#located(claim)) };
  }

  async delete(): Promise<void> {
    const claim = await this.#find();
    if (claim && !(await this.#isWanted())) await this.#cluster.delete(this.#path, claim);
  }

  /** Retains the PersistentVolume and deletes the claim, which frees its name for the next unit with this ordinal. */
  release(): Promise<void> {
    return retryConflicts(async () => {
      const claim = await this.#find();
      if (!claim) return;
      await this.#retainVolume(claim);
      if (await this.#isWanted()) return;
      // The claim may be bound at any moment to a volume that is not yet retained, so delete it only if unchanged.
      const preconditions = { resourceVersion: claim.metadata?.resourceVersion };
      await this.#cluster.delete(this.#path, claim, { preconditions });
      const labels = { [LABELS.controller]: null, [LABELS.resource]: null };
      await this.#cluster.patch(this.#path, claim, { metadata: { labels } }).catch(ifAbsent);
    });
  }

  async stripFinalizers(): Promise<void> {
    const claim = await this.#find();
    if (claim?.metadata?.deletionTimestamp) await forceOut(this.#cluster, [this.#located(claim)]);
  }

  async #find(): Promise<V1PersistentVolumeClaim | undefined> {
    const claim = ifOwned(this.#owner, await this.#cluster.find<V1PersistentVolumeClaim>(this.#path));
    return (claim?.metadata?.labels?.[LABELS.resource] ?? this.#id) === this.#id ? claim : undefined;
  }

  /** Whether the StatefulSet still wants this claim's pod, in which case it would recreate a deleted claim. */
  async #isWanted(): Promise<boolean> {
    const set = await findSet(this.#cluster, this.#owner, this.#payload);
    if (!set || set.metadata?.deletionTimestamp || this.#payload.ordinal >= (set.spec?.replicas ?? 0))
      return false;
    return (set.spec?.volumeClaimTemplates ?? []).some(
      ({ metadata }) => metadata?.name === this.#payload.template.name,
    );
  }

  /** A claim that is not bound has no data. */
  async #retainVolume({ spec }: V1PersistentVolumeClaim): Promise<void> {
    if (!spec?.volumeName) return;
    const path = `/api/v1/persistentvolumes/${spec.volumeName}`;
    const volume = await this.#cluster.find<V1PersistentVolume>(path);
    if (!volume) return;
    const retained = await this.#cluster.patch<V1PersistentVolume>(path, volume, {
      metadata: { labels: { [LABELS.releasedFrom]: this.#payload.namespace } },
      spec: { persistentVolumeReclaimPolicy: 'Retain' },
    });
    if (retained.spec?.persistentVolumeReclaimPolicy !== 'Retain')
      throw new Error(`the cluster did not let PersistentVolume ${spec.volumeName} be retained`);
  }

  #located(object: V1PersistentVolumeClaim): Located {
    return { kind: 'PersistentVolumeClaim', path: this.#path, object };
  }

  #details({ spec }: V1PersistentVolumeClaim): ResourceDetails {
    const location = spec?.volumeName ? `PersistentVolume ${spec.volumeName}` : claimLocation(this.#payload);
    return { location, mountPath: this.#payload.template.mountPath };
  }
}
