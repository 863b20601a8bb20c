/** The tags on all that Wisp makes in EC2. The stack's IAM policy reads these names too. */
export const TAGS = {
  /** Names the controller's first table. An IAM policy can match that, which it cannot do for the controller's UUID. */
  table: 'wisp-table',
  controller: 'wisp-controller',
  model: 'wisp-model',
  resource: 'wisp-resource',
  kind: 'wisp-kind',
} as const;

/** Where Canonical publishes the id of each current Ubuntu image. */
export const UBUNTU_PARAMETERS = '/aws/service/canonical/ubuntu/server';
