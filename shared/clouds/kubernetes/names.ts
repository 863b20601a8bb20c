import type { KubernetesObject } from '@kubernetes/client-node';
import { LABELS, MANAGED } from '../../contract/kubernetes/labels.ts';
import type { ResourceRef } from '../../records/entities/resource.ts';

// The names and paths of objects in a cluster, and the labels that say who owns them.
// Clusters store these, so they must not change.

/** The headless Service that gives each pod of a model its DNS name. */
export const UNITS_SERVICE = 'units';

export const NAMESPACES = '/api/v1/namespaces';

/** A unit's place in its application's StatefulSet. */
export interface Replica {
  namespace: string;
  application: string;
  ordinal: number;
}

/** One of a StatefulSet's claim templates. */
export interface ClaimTemplate {
  name: string;
  mountPath: string;
  sizeMib: number;
  storageClass?: string | undefined;
}

export interface PodPayload extends Replica {
  image: string;
  claims: ClaimTemplate[];
}

export interface ClaimPayload extends Replica {
  template: ClaimTemplate;
}

export function podOf({ payload }: ResourceRef): PodPayload {
  if (!payload) throw new Error('a Kubernetes cloud has no machines apart from pods');
  return payload as PodPayload;
}

export function claimOf({ payload }: ResourceRef): ClaimPayload {
  if (!payload) throw new Error("a Kubernetes cloud has no volumes apart from pods' claims");
  return payload as ClaimPayload;
}

export interface Ownership {
  controllerUuid: string;
  modelUuid: string;
}

export function labelsOf({ controllerUuid, modelUuid }: Ownership): Record<string, string> {
  return { ...MANAGED, [LABELS.controller]: controllerUuid, [LABELS.model]: modelUuid };
}

/** Gives the object only if its labels say that it is this model's. Someone else's object may have the same name. */
export function ifOwned<Value extends KubernetesObject>(
  owner: Ownership,
  object: Value | undefined,
): Value | undefined {
  const labels = object?.metadata?.labels ?? {};
  const owned =
    labels[LABELS.controller] === owner.controllerUuid && labels[LABELS.model] === owner.modelUuid;
  return owned ? object : undefined;
}

export function podName({ application, ordinal }: Replica): string {
  return `${application}-${ordinal}`;
}

/** As the StatefulSet controller names it. */
export function claimName(claim: ClaimPayload): string {
  return `${claim.template.name}-${podName(claim)}`;
}

export function podLocation(pod: Replica): string {
  return `pod ${pod.namespace}/${podName(pod)}`;
}

/** For a claim that is not yet bound to a PersistentVolume. */
export function claimLocation(claim: ClaimPayload): string {
  return `the volume of claim ${claim.namespace}/${claimName(claim)}`;
}

export function pathIn(
  namespace: string,
  kind: 'pods' | 'persistentvolumeclaims' | 'services' | 'statefulsets',
  name?: string,
): string {
  const root = kind === 'statefulsets' ? '/apis/apps/v1/namespaces' : NAMESPACES;
  return `${root}/${namespace}/${kind}${name ? `/${name}` : ''}`;
}
