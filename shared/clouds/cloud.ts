// The calls that every cloud's client implements. capabilities.ts has the optional ones.

import type { ConfigValues, LxdProfile } from '../contract/api/schemas/charm.ts';
import type { PoolAttributes } from '../contract/api/schemas/storage.ts';
import type { AgentConfig } from '../contract/host/machine-directory.ts';
import type { CloudDefinition } from '../records/entities/cloud.ts';
import type {
  MachineWishes,
  ModelResourceKind,
  ResourceDetails,
  ResourceRef,
} from '../records/entities/resource.ts';

export interface CloudCredential {
  authType: string;
  attributes: Record<string, string>;
}

/** All that it takes to act on a cloud. */
export interface CloudAccess {
  definition: CloudDefinition;
  region?: string | undefined;
  credential?: CloudCredential | undefined;
  /** For messages. */
  credentialName?: string | undefined;
  controllerUuid: string;
}

/** The `lxd-profile.yaml` of an application's charm. */
export interface CharmProfile {
  application: string;
  content: LxdProfile;
}

/** What a cloud is told of a resource that it is to create. */
export type ResourceSpec = ResourceRef & {
  /** The model's own resource, where it has one. */
  within?: ResourceDetails | undefined;
  /** What an earlier `prepare` gave, unless the cloud has since refused it. */
  request?: object | undefined;
  /** How many earlier requests the cloud has refused. */
  refusals?: number | undefined;
  /** The model's settings. */
  config?: ConfigValues | undefined;
  /** The zone that the resource must be in. */
  zone?: string | undefined;
} & (
    | ({
        kind: 'machine';
        agent: AgentConfig;
        isolated?: boolean | undefined;
        profiles?: CharmProfile[] | undefined;
      } & MachineWishes)
    | {
        kind: 'volume';
        sizeMib?: number | undefined;
        host?: string | undefined;
        /** Those of the volume's pool when the volume was requested, which its provider has checked. */
        attributes?: PoolAttributes | undefined;
      }
    | { kind: ModelResourceKind; modelName: string }
  );

export type MachineSpec = Extract<ResourceSpec, { kind: 'machine' }>;
export type VolumeSpec = Extract<ResourceSpec, { kind: 'volume' }>;

/** What the controller stores before it calls `create`. Both fields are opaque to the controller. */
export interface Preparation {
  /** Kept for the resource's life, unless the resource has a payload already. */
  payload?: unknown;
  /**
   * For a cloud that is idempotent only for identical parameters: those parameters. Each `create` gets the same ones
   * until a call succeeds or is refused, and all those calls together must create only one resource.
   */
  request?: object | undefined;
}

export interface DeleteOptions {
  /**
   * When deleting a model's own resource, delete nothing within it:
   * lagging lists may still show tags on what was just released.
   */
  sparing?: boolean;
}

/**
 * Every method is idempotent, and throws when the outcome is unknown: unreachable is not gone. Errors carry a message
 * for the user. Machines and volumes are deleted and released in any order, so deleting one must never delete
 * another's data.
 */
export interface Cloud {
  /** Runs before each `create`, and makes nothing. */
  prepare(spec: ResourceSpec): Promise<Preparation>;
  /** Makes whatever part of the resource is missing, a machine's running agent included. */
  create(spec: ResourceSpec): Promise<ResourceDetails>;
  /** Gives undefined once nothing that is tagged with this id is left. */
  observe(resource: ResourceRef): Promise<ResourceDetails | undefined>;
  /** Starts the deletion; `observe` confirms it. */
  delete(resource: ResourceRef, options?: DeleteOptions): Promise<void>;
  /** Removes the tag and keeps the data. A released machine's agent stops, and its workloads go on. */
  release(resource: ResourceRef): Promise<void>;
  /** Everything that is tagged as this controller's. */
  list(): Promise<ResourceRef[]>;
}

/** A permanent refusal: a retry would fail the same way, so the resource waits for `retry-provisioning`. */
export class ProvisioningError extends Error {
  override readonly name: string = 'ProvisioningError';
}

/** A refusal that may only mean that the cloud does not yet know something just made. It is believed after `listingLag`. */
export class DoubtfulRefusal extends ProvisioningError {
  override readonly name: string = 'DoubtfulRefusal';
}

/** The cloud refused the request and created nothing, but may accept `request` in its place. A chain of these must end. */
export class TryInstead extends Error {
  override readonly name: string = 'TryInstead';
  readonly request: object;

  constructor(message: string, request: object) {
    super(message);
    this.request = request;
  }
}

/** The cloud is still at work. `listed` says that `observe` would find the resource by now. */
export class NotReady extends Error {
  override readonly name: string = 'NotReady';
  readonly listed: boolean;

  constructor(message: string, listed = false) {
    super(message);
    this.listed = listed;
  }
}
