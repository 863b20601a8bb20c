const DEBIAN_NAMES: Record<string, string> = { x64: 'amd64', ppc64: 'ppc64el' };

/** As Juju and Charmhub name it. */
export const HOST_ARCHITECTURE: string = DEBIAN_NAMES[process.arch] ?? process.arch;
