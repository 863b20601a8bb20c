/** What Wisp puts on all that it makes in EC2. The stack's policy reads these names too. */
export const TAGS = {
  /** The controller's first table. A policy can name it, which it cannot do for the controller's UUID. */
  table: 'wisp-table',
  controller: 'wisp-controller',
  model: 'wisp-model',
  resource: 'wisp-resource',
  kind: 'wisp-kind',
} as const;

/** Where Canonical publishes the id of each current Ubuntu image. */
export const UBUNTU_PARAMETERS = '/aws/service/canonical/ubuntu/server';
