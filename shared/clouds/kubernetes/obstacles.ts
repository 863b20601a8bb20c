import type {
  KubernetesObject,
  V1APIGroupList,
  V1APIResourceList,
  V1APIServiceList,
  V1Node,
  V1Pod,
} from '@kubernetes/client-node';
import pMap from 'p-map';
import { type Cluster, ClusterRefusal, ifAbsent } from '../../contract/kubernetes/cluster.ts';
import { counted } from '../../contract/text/words.ts';

// Finds the objects that hold up a deletion in a cluster. A namespace's conditions name only their kinds.

const CONCURRENCY = 8;
const OBSTACLES_NAMED = 5;

export interface Located {
  kind: string;
  path: string;
  object: KubernetesObject;
}

/** Every object in the namespace, of each kind that the cluster can list at present. */
export async function contentOf(cluster: Cluster, namespace: string): Promise<Located[]> {
  const { groups } = await cluster.read<V1APIGroupList>('/apis');
  const roots = ['/api/v1', ...groups.map((group) => `/apis/${group.preferredVersion?.groupVersion}`)];
  const kindsAt = async (root: string): Promise<{ kind: string; path: string }[]> => {
    const list = await cluster.read<V1APIResourceList>(root).catch(ifUnavailable);
    return (list?.resources ?? [])
      .filter(({ namespaced, verbs }) => namespaced && verbs.includes('list') && verbs.includes('delete'))
      .map(({ kind, name }) => ({ kind, path: `${root}/namespaces/${namespace}/${name}` }));
  };
  const objectsOf = async ({ kind, path }: { kind: string; path: string }): Promise<Located[]> =>
    ((await cluster.list(path).catch(ifUnavailable)) ?? []).map((object) => ({
      kind,
      path: `${path}/${encodeURIComponent(object.metadata?.name ?? '')}`,
      object,
    }));
  const kinds = (await pMap(roots, kindsAt, { concurrency: CONCURRENCY })).flat();
  const found = (await pMap(kinds, objectsOf, { concurrency: CONCURRENCY })).flat();
  // Some objects, such as events, are served by two groups.
  return [...new Map(found.map((each) => [each.object.metadata?.uid, each])).values()];
}

/** Skips an API that is down, so that the others are still listed. `unavailableApis` reports it. */
function ifUnavailable(error: unknown): undefined {
  if (!(error instanceof ClusterRefusal && error.status >= 500)) ifAbsent(error);
}

export function isObstacle({ object: { metadata } }: Located): boolean {
  return Boolean(metadata?.finalizers?.length || metadata?.deletionTimestamp);
}

export async function describeObstacles(cluster: Cluster, obstacles: Located[]): Promise<string[]> {
  const named = await Promise.all(
    obstacles.slice(0, OBSTACLES_NAMED).map((obstacle) => describeObstacle(cluster, obstacle)),
  );
  const more = obstacles.length - named.length;
  return more > 0 ? [...named, `so it is with ${counted(more, 'more object')}`] : named;
}

export async function describeObstacle(cluster: Cluster, { kind, path, object }: Located): Promise<string> {
  const { name, finalizers = [] } = object.metadata ?? {};
  const reasons = [
    finalizers.length > 0 &&
      `has the ${finalizers.length > 1 ? 'finalizers' : 'finalizer'} ${finalizers.join(', ')}`,
    kind === 'Pod' && (await describeNode(cluster, path)),
  ];
  return `${kind} ${name} ${reasons.filter(Boolean).join(' and ') || 'is terminating'}`;
}

/** Only its node can confirm that a pod has stopped. */
async function describeNode(cluster: Cluster, podPath: string): Promise<string | undefined> {
  const name = (await cluster.find<V1Pod>(podPath))?.spec?.nodeName;
  if (!name) return undefined;
  const node = await cluster.find<V1Node>(`/api/v1/nodes/${name}`);
  const ready = node?.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
  return `waits for node ${name}${ready ? ' to stop it' : `, which ${node ? 'is not ready' : 'does not exist'}`}`;
}

/** Kubernetes does not finish deleting a namespace while any of its APIs is unavailable. */
export async function unavailableApis(cluster: Cluster): Promise<string[]> {
  const { items } = await cluster.read<V1APIServiceList>('/apis/apiregistration.k8s.io/v1/apiservices');
  return items.flatMap(({ metadata, status }) => {
    const down = status?.conditions?.find(({ type, status }) => type === 'Available' && status !== 'True');
    return down ? [`APIService ${metadata?.name} is unavailable (${down.message ?? down.reason})`] : [];
  });
}

/** Deletes the objects at once. Whatever their finalizers or their nodes were to clean up stays undone. */
export async function forceOut(cluster: Cluster, objects: Located[]): Promise<void> {
  const one = async ({ path, object }: Located): Promise<void> => {
    await cluster.delete(path, object, { gracePeriodSeconds: 0, propagationPolicy: 'Background' });
    if (object.metadata?.finalizers?.length)
      await cluster.patch(path, object, { metadata: { finalizers: null } }).catch(ifAbsent);
  };
  await pMap(objects, one, { concurrency: CONCURRENCY });
}
