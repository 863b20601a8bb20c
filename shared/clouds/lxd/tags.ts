// Tags are `user.*` keys in an object's own config. Wisp changes nothing that lacks them.

import type { Config } from '../../contract/lxd/schemas.ts';
import type { ResourceRef } from '../../records/entities/resource.ts';
import { ProvisioningError } from '../cloud.ts';

export const TAGS = {
  controller: 'user.wisp-controller',
  model: 'user.wisp-model',
  resource: 'user.wisp-resource',
  kind: 'user.wisp-kind',
  /** The name that Wisp gave the object. `lxc copy` copies tags, and a user's copy must not be deleted. */
  name: 'user.wisp-name',
} as const;

interface Tagged {
  name: string;
  config: Config;
}

/** One controller's tags. */
export class Tags {
  readonly controller: string;

  constructor(controllerUuid: string) {
    this.controller = controllerUuid;
  }

  for({ id, kind, modelUuid }: ResourceRef, name: string): Config {
    return {
      [TAGS.controller]: this.controller,
      [TAGS.model]: modelUuid,
      [TAGS.resource]: id,
      [TAGS.kind]: kind,
      [TAGS.name]: name,
    };
  }

  /** The resource that the object is tagged as part of, if it is this controller's. */
  refOf({ config }: Tagged): ResourceRef | undefined {
    const { [TAGS.resource]: id, [TAGS.kind]: kind, [TAGS.model]: modelUuid = '' } = config;
    if (config[TAGS.controller] !== this.controller || id === undefined) return undefined;
    return { id, kind: kind as ResourceRef['kind'], modelUuid };
  }

  /** Includes copies. */
  pick<Item extends Tagged>(items: Item[], { id }: ResourceRef): Item[] {
    return items.filter((item) => this.refOf(item)?.id === id);
  }

  owns(item: Tagged): boolean {
    return this.refOf(item) !== undefined && !isCopy(item);
  }

  /** For an object that has the name which `resource` needs. */
  requireOwn(what: string, item: Tagged, resource: ResourceRef): void {
    if (this.owns(item) && this.refOf(item)?.id === resource.id) return;
    throw new ProvisioningError(
      `LXD already has ${what} ${item.name}, which is not tagged as this ${resource.kind}'s; rename or delete it`,
    );
  }
}

/** A renamed object looks the same. */
export function isCopy({ name, config }: Tagged): boolean {
  return config[TAGS.name] !== name;
}

/** Why a copy holds up a removal. Wisp cannot tell whether it is wanted, so it neither deletes nor forgets it. */
export function heldByCopy(what: string, { name, config }: Tagged): string {
  return `${what} ${name} is a copy or a new name of ${config[TAGS.name]}; delete it, or unset its ${TAGS.resource}`;
}

export function withoutTags(config: Config): Config {
  const tags: string[] = Object.values(TAGS);
  return Object.fromEntries(Object.entries(config).filter(([key]) => !tags.includes(key)));
}
