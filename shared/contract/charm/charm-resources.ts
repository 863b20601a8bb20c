import type { CharmDescription } from '../api/schemas/charm.ts';
import type { CharmResource } from '../api/schemas/charm-resource.ts';
import { WispError } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { listed } from '../text/words.ts';

export function checkCharmResources(resources: CharmResource[] = []): void {
  const images = resources.filter(({ type }) => type === 'oci-image').map(({ name }) => name);
  if (images.length > 0) {
    throw new WispError(
      'invalid-request',
      `the charm needs oci-image resources (${listed(images, 10)}), and Wisp has only file resources`,
      'Use a machine charm.',
    );
  }
  if (resources.length > LIMITS.resourcesPerCharm) {
    throw new WispError(
      'too-large',
      `the charm has more than the limit of ${LIMITS.resourcesPerCharm} resources`,
    );
  }
  const unnamed = resources.find(({ filename }) => filename === undefined);
  if (unnamed) throw new WispError('invalid-request', `resource "${unnamed.name}" has no filename`);
}

export function findDeclaredCharmResource({ resources = [] }: CharmDescription, name: string): CharmResource {
  const found = resources.find((resource) => resource.name === name);
  if (found) return found;
  const names = resources.map((resource) => `"${resource.name}"`);
  const hint = names.length > 0 ? `It declares ${listed(names, 20)}.` : 'It declares none.';
  throw new WispError('invalid-request', `the charm has no resource ${JSON.stringify(name)}`, hint);
}
