import manifest from '../../package.json' with { type: 'json' };

export const WISP_VERSION: string = manifest.version;

/**
 * The Juju release whose behaviour charms and scripts may expect. Wisp has what earlier patches gave machine charms,
 * such as 3.6.2's `relation-model-get`, but not the secrets of 1 MiB that 3.6.9 allows.
 */
export const JUJU_VERSION = '3.6.8';
