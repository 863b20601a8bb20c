import type { CharmDescription, CharmEndpoint, CharmStorage } from '../api/schemas/charm.ts';
import { WispError } from '../errors.ts';
import { formatBytes, LIMITS } from '../limits.ts';
import { jsonBytes } from '../text/exact-json.ts';
import { checkCharmResources } from './charm-resources.ts';
import { coerceOption } from './config.ts';
import { refuse } from './layout.ts';

const RESERVED = /^juju(?:-|$)/;

/** Throws the first reason why this charm cannot be deployed. */
export function checkCharm(description: CharmDescription): void {
  checkSize(description);
  checkEndpoints(description);
  checkStorage(description.storage);
  checkDefaults(description);
  if (description.containers.length > 0) {
    refuse(
      `the charm needs Pebble containers (${description.containers.join(', ')}), which Wisp does not run`,
      'Use a machine charm.',
    );
  }
  checkCharmResources(description.resources);
}

function checkSize(description: CharmDescription): void {
  const size = jsonBytes(description);
  if (size <= LIMITS.charmDescriptionBytes) return;
  const limit = formatBytes(LIMITS.charmDescriptionBytes);
  const cause = `the charm's metadata and options take ${formatBytes(size)}, over the limit of ${limit}`;
  throw new WispError('too-large', cause);
}

function checkEndpoints({ endpoints, subordinate }: CharmDescription): void {
  checkUnique('endpoint', endpoints);
  for (const endpoint of endpoints) {
    if (RESERVED.test(endpoint.name) && !(subordinate && joinsPrincipal(endpoint))) {
      refuse(`the endpoint name "${endpoint.name}" is reserved`);
    }
    if (RESERVED.test(endpoint.interface) && endpoint.role !== 'requirer') {
      refuse(
        `endpoint "${endpoint.name}" offers the reserved interface ${JSON.stringify(endpoint.interface)}`,
      );
    }
  }
  if (subordinate && !endpoints.some(joinsPrincipal)) {
    refuse('a subordinate charm needs an endpoint under "requires" with "scope: container"');
  }
}

function joinsPrincipal(endpoint: CharmEndpoint): boolean {
  return endpoint.role === 'requirer' && endpoint.scope === 'container';
}

function checkStorage(storage: CharmStorage[]): void {
  checkUnique('storage', storage);
  for (const { name, shared, minimumCount, maximumCount } of storage) {
    if (maximumCount !== undefined && maximumCount < minimumCount) {
      refuse(`storage "${name}" needs at least ${minimumCount} instances but allows at most ${maximumCount}`);
    }
    if (minimumCount > 0 && shared)
      refuse(`the charm needs shared storage "${name}", which Wisp does not provide`);
  }
  const needed = storage.reduce((total, { minimumCount }) => total + minimumCount, 0);
  if (needed > LIMITS.storagePerUnit) {
    refuse(`the charm needs ${needed} storage instances a unit, over the limit of ${LIMITS.storagePerUnit}`);
  }
}

function checkDefaults({ options }: CharmDescription): void {
  for (const [name, option] of Object.entries(options)) {
    // JSON may write a large float as an integer.
    const given =
      option.type === 'float' && typeof option.default === 'bigint' ? Number(option.default) : option.default;
    if (given !== undefined && coerceOption(name, option.type, given) !== given) {
      refuse(`the default of option ${JSON.stringify(name)} is not of type ${option.type}`);
    }
  }
}

function checkUnique(kind: string, items: { name: string }[]): void {
  const seen = new Set<string>();
  for (const { name } of items) {
    if (seen.has(name)) refuse(`the ${kind} name "${name}" is used twice`);
    seen.add(name);
  }
}
