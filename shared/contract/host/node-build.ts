// The Node that a host is given when it has no recent one.

export interface NodeBuild {
  version: string;
  /** The hash of each official `.tar.gz` for Linux. */
  sha256: { x64: string; arm64: string };
}

export const NODE_BUILD: NodeBuild = {
  version: '22.20.0',
  sha256: {
    x64: 'eeaccb0378b79406f2208e8b37a62479c70595e20be6b659125eb77dd1ab2a29',
    arm64: '4181609e03dcb9880e7e5bf956061ecc0503c77a480c6631d868cb1f65a2c7dd',
  },
};
export const NODE_DOWNLOAD_URL = 'https://nodejs.org/dist';
