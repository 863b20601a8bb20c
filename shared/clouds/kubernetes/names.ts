import type { KubernetesObject } from '@kubernetes/client-node';
import { LABELS, MANAGED } from '../../contract/kubernetes/labels.ts';

// Where things are in a cluster, and the labels that say whose they are. Clusters keep them, so they cannot change.

/** The headless Service that gives each pod of a model its DNS name. */
export const UNITS_SERVICE = 'units';

export const NAMESPACES = '/api/v1/namespaces';

/** A unit's place in its application's StatefulSet. */
export interface Seat {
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

export interface PodPlan extends Seat {
  image: string;
  claims: ClaimTemplate[];
}

export interface ClaimPlan extends Seat {
  template: ClaimTemplate;
}

export interface Ownership {
  controllerUuid: string;
  modelUuid: string;
}

export function labelsOf({ controllerUuid, modelUuid }: Ownership): Record<string, string> {
  return { ...MANAGED, [LABELS.controller]: controllerUuid, [LABELS.model]: modelUuid };
}

/** Gives the object only if it is this model's. Another may have taken the name. */
export function ifOwned<Value extends KubernetesObject>(
  owner: Ownership,
  object: Value | undefined,
): Value | undefined {
  const labels = object?.metadata?.labels ?? {};
  const owned =
    labels[LABELS.controller] === owner.controllerUuid && labels[LABELS.model] === owner.modelUuid;
  return owned ? object : undefined;
}

export function podName({ application, ordinal }: Seat): string {
  return `${application}-${ordinal}`;
}

/** As the StatefulSet controller names it. */
export function claimName(claim: ClaimPlan): string {
  return `${claim.template.name}-${podName(claim)}`;
}

export function pathIn(
  namespace: string,
  kind: 'pods' | 'persistentvolumeclaims' | 'services' | 'statefulsets',
  name?: string,
): string {
  const root = kind === 'statefulsets' ? '/apis/apps/v1/namespaces' : NAMESPACES;
  return `${root}/${namespace}/${kind}${name ? `/${name}` : ''}`;
}
