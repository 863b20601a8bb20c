// What a type of cloud declares. All but `connect` is data or a pure function, so any function may use it.

import type { CharmStorage } from '../contract/api/schemas/charm.ts';
import type { ConstraintName } from '../contract/api/schemas/constraints.ts';
import type { Blocker } from '../contract/api/schemas/removal.ts';
import type { Context } from '../kernel/context.ts';
import type { Application } from '../records/entities/application.ts';
import type { CloudDefinition, CloudPlace } from '../records/entities/cloud.ts';
import type { Model } from '../records/entities/model.ts';
import type { ModelResourceKind, Resource, ResourceDetails, Seat } from '../records/entities/resource.ts';
import type { Capability, CloudWith } from './capabilities.ts';
import type { CloudAccess } from './cloud.ts';
import type { CloudStorage } from './storage.ts';

export interface CloudProvider<Declared extends Capability = Capability> {
  capabilities: Declared[];
  /** The constraints that the cloud acts on. Users are warned of any other. */
  constraints: ConstraintName[];
  /** The kinds of credential that the cloud takes, by Juju's names, each with its attributes. Empty if it takes none. */
  authTypes: Record<string, { required: string[]; optional?: string[] }>;
  /** Whether users may add a cloud of this type, and whether they must then give its endpoint. */
  addable: 'no' | 'yes' | 'with-endpoint';
  /** The cloud of this type that a controller has from the start, if any. */
  builtIn(site: ControllerSite): BuiltInCloud | undefined;
  /** The kind of resource that each model itself owns, if any. It is created first, and deleted last. */
  modelResource: ModelResourceKind | undefined;
  /** How stale the cloud's listings may be, in milliseconds. */
  listingLag: number;
  storage: CloudStorage;
  /** Set if each unit is a pod, and applications are scaled. Otherwise units are placed on machines. */
  pods: PodLayout | undefined;
  /** Where a person would look for a resource that the cloud has never described. */
  whereIs(resource: Resource): string;
  /** How to bring back the agent of a machine. `wisp` writes a command for the machine's model. */
  lostAgentRemedy(machine: Resource, details: ResourceDetails, wisp: (...words: string[]) => string): Remedy;
  /** Load the client with `import()`, from a file named *-cloud.ts: functions that reach no cloud leave those out. */
  connect(access: CloudAccess, host: ClientHost): Promise<CloudWith<Declared>>;
}

export interface ControllerSite {
  isLocal: boolean;
  /** Whether a local controller was given the socket of its host's LXD. */
  hasLxd?: boolean;
  /** Set for a controller on AWS. */
  region: string | undefined;
}

type BuiltInCloud = Omit<CloudDefinition, 'type'> & { isDefault: boolean };

/** The Lambda function that a cloud's client runs in. */
interface ClientHost {
  context: Context;
  variables: Record<string, string | undefined>;
}

export type Remedy = Pick<Blocker, 'remedy' | 'commands'>;

/** The seat of a pod or volume, and the payload that its cloud needs to create it. */
export interface Seating {
  seat: Seat;
  payload: unknown;
}

interface UnitLayout {
  pod: Seating;
  volumes: (Seating & { storageName: string; sizeMib: number })[];
}

/** How a cloud of pods lays out an application's units. */
export interface PodLayout {
  /** The most characters that an application's name may have. */
  longestName: number;
  layOut(
    unit: { model: Model; application: Application; ordinal: number; image: string },
    declared: CharmStorage[],
  ): UnitLayout;
  /** The name of any storage that the new charm would need changed, which a pod's volumes do not allow. */
  changedStorage(
    application: Application,
    previous: CharmStorage[],
    next: CharmStorage[],
  ): string | undefined;
  /** A command that shows why a pod does not run. */
  inspectCommand(pod: Resource): string;
}

/** Describes where a resource is when only its tag can find it. */
export function taggedIn({ cloud, region }: CloudPlace, tag: string): string {
  return `cloud "${cloud}"${region ? ` in ${region}` : ''}, tagged ${tag}`;
}
