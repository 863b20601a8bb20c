// Where a new instance's image comes from.

import * as z from 'zod';
import { parseConstraints } from '../../contract/api/schemas/constraints.ts';
import { type Lxd, path } from '../../contract/lxd/api.ts';
import type { Environment } from '../../contract/lxd/schemas.ts';
import { FALLBACK_BASE } from '../../contract/values/base.ts';
import { type MachineSpec, ProvisioningError } from '../cloud.ts';

export type ImageSource =
  | { alias: string; server?: undefined }
  | { fingerprint: string; server?: undefined }
  | { alias: string; mode: 'pull'; protocol: 'simplestreams'; server: string };

const ARCHITECTURES: Record<string, string> = { x86_64: 'amd64', aarch64: 'arm64', ppc64le: 'ppc64el' };
const UBUNTU_IMAGES = 'https://cloud-images.ubuntu.com/releases';
const LXD_IMAGES = 'https://images.lxd.canonical.com';
const INCUS_IMAGES = 'https://images.linuxcontainers.org';

/** Juju's name for one of the kernel's architectures. */
export function architectureName(kernel: string): string {
  return ARCHITECTURES[kernel] ?? kernel;
}

/** The sources to try, in order. LXD keeps what it downloads, and shares one download among instances. */
export async function imageSources(
  lxd: Lxd,
  spec: MachineSpec,
  environment: Environment,
): Promise<ImageSource[]> {
  const { 'image-id': image, 'virt-type': type } = parseConstraints(spec.constraints);
  const isPresent = async (target: string): Promise<boolean> =>
    (await lxd.find(target, z.object({}))) !== undefined;
  if (image !== undefined) {
    if (await isPresent(path`/images/aliases/${image}`)) return [{ alias: image }];
    if (/^[\da-f]{12,64}$/.test(image) && (await isPresent(path`/images/${image}`)))
      return [{ fingerprint: image }];
    throw new ProvisioningError(
      `project ${lxd.project} of LXD has no image with the alias or fingerprint ${image}`,
    );
  }
  const base = spec.base ?? FALLBACK_BASE;
  const architecture = architectureName(environment.kernel_architecture);
  const own = `juju/${base}/${architecture}${type === 'virtual-machine' ? '/vm' : ''}`;
  if (await isPresent(path`/images/aliases/${own}`)) return [{ alias: own }];
  const { server: usual, alias } = publicImage(base, architecture, environment.server);
  const servers = [String(spec.config?.['image-metadata-url'] ?? ''), usual].filter(Boolean);
  return servers.map((server) => ({ alias, mode: 'pull', protocol: 'simplestreams', server }));
}

/** On the servers that have many distributions, only the `cloud` variants have cloud-init. */
export function publicImage(
  base: string,
  architecture: string,
  product: string,
): { server: string; alias: string } {
  const [system, version] = base.split('@');
  if (system === 'ubuntu' && product !== 'incus')
    return { server: UBUNTU_IMAGES, alias: `${version}/${architecture}` };
  return {
    server: product === 'incus' ? INCUS_IMAGES : LXD_IMAGES,
    alias: `${system}/${version}/cloud/${architecture}`,
  };
}
