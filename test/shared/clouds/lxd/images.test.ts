import { expect, test } from 'vitest';
import { publicImage } from '../../../../shared/clouds/lxd/images.ts';

test.each([
  ['ubuntu@24.04', 'lxd', 'https://cloud-images.ubuntu.com/releases', '24.04/arm64'],
  ['debian@12', 'lxd', 'https://images.lxd.canonical.com', 'debian/12/cloud/arm64'],
  ['ubuntu@24.04', 'incus', 'https://images.linuxcontainers.org', 'ubuntu/24.04/cloud/arm64'],
])('the public image of %s for %s has cloud-init', (base, product, server, alias) => {
  expect(publicImage(base, 'arm64', product)).toEqual({ server, alias });
});
