export const LABELS = {
  controller: 'wisp/controller',
  model: 'wisp/model',
  resource: 'wisp/resource',
  /** Put on a PersistentVolume that is released, with the model's name. */
  releasedFrom: 'wisp/released-from',
  application: 'app.kubernetes.io/name',
} as const;

export const MANAGED = { 'app.kubernetes.io/managed-by': 'wisp' };

/** The keys of a Kubernetes cloud's `settings`. */
export const CLOUD_SETTINGS = {
  /** The ClusterRole that `add-k8s` made, which owns the service account. */
  role: 'cluster-role',
  serverName: 'tls-server-name',
  skipTlsVerify: 'insecure-skip-tls-verify',
} as const;
export const CLUSTER_ROLES = '/apis/rbac.authorization.k8s.io/v1/clusterroles';
