import manifest from '../../package.json' with { type: 'json' };

export const WISP_VERSION: string = manifest.version;

/** The Juju release whose behaviour charms and scripts may expect. */
export const JUJU_VERSION = '3.6.0';
