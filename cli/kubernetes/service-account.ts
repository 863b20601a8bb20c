import type {
  V1ClusterRole,
  V1ClusterRoleBinding,
  V1PolicyRule,
  V1Secret,
  V1ServiceAccount,
} from '@kubernetes/client-node';
import type { Cluster } from '../../shared/contract/kubernetes/cluster.ts';
import { CLUSTER_ROLES, LABELS, MANAGED } from '../../shared/contract/kubernetes/labels.ts';
import { formatDuration, SECOND } from '../../shared/contract/text/duration.ts';
import { CommandError } from '../errors.ts';
import { poll } from '../waiting.ts';

const NAMESPACE = 'kube-system';
const RBAC = 'rbac.authorization.k8s.io';
const TOKEN_WAIT = 30 * SECOND;

const RULES: V1PolicyRule[] = [
  // Any kind of object can block a namespace's deletion. The controller lists those and, only when asked to,
  // forces them out.
  { apiGroups: ['*'], resources: ['*'], verbs: ['list', 'patch', 'delete'] },
  {
    apiGroups: [''],
    resources: ['namespaces', 'persistentvolumeclaims', 'services'],
    verbs: ['get', 'create'],
  },
  { apiGroups: [''], resources: ['nodes', 'persistentvolumes', 'pods'], verbs: ['get'] },
  { apiGroups: [''], resources: ['namespaces/finalize'], verbs: ['update'] },
  { apiGroups: ['apps'], resources: ['statefulsets'], verbs: ['get', 'create'] },
  { apiGroups: ['authentication.k8s.io'], resources: ['tokenreviews'], verbs: ['create'] },
  { apiGroups: [RBAC], resources: ['clusterroles'], verbs: ['get'] },
];

export function createRole(cluster: Cluster, name: string, controllerUuid: string): Promise<V1ClusterRole> {
  const labels = { ...MANAGED, [LABELS.controller]: controllerUuid };
  return cluster.create<V1ClusterRole>(CLUSTER_ROLES, { metadata: { name, labels }, rules: RULES });
}

/** Gives the account's token. The role owns the account, its binding and its token, so one delete removes all four. */
export async function createServiceAccount(
  cluster: Cluster,
  role: V1ClusterRole,
  signal: AbortSignal,
): Promise<string> {
  const { name = '', uid = '' } = role.metadata ?? {};
  const ownerReferences = [{ apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', name, uid }];
  const metadata = { name, labels: MANAGED, ownerReferences };
  const secrets = `/api/v1/namespaces/${NAMESPACE}/secrets`;
  await cluster.create<V1ServiceAccount>(`/api/v1/namespaces/${NAMESPACE}/serviceaccounts`, { metadata });
  await cluster.create<V1ClusterRoleBinding>(`/apis/${RBAC}/v1/clusterrolebindings`, {
    metadata,
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name },
    subjects: [{ kind: 'ServiceAccount', namespace: NAMESPACE, name }],
  });
  await cluster.create<V1Secret>(secrets, {
    metadata: { ...metadata, annotations: { 'kubernetes.io/service-account.name': name } },
    type: 'kubernetes.io/service-account-token',
  });
  const deadline = Date.now() + TOKEN_WAIT;
  for await (const { data } of poll(() => cluster.read<V1Secret>(`${secrets}/${name}`), signal)) {
    if (data?.token) return Buffer.from(data.token, 'base64').toString();
    if (Date.now() > deadline)
      throw new CommandError(
        `the cluster gave the service account no token in ${formatDuration(TOKEN_WAIT)}`,
      );
  }
  throw new CommandError('interrupted');
}
