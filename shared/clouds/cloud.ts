import type { ConfigValues } from '../contract/api/schemas/charm.ts';
import type { CloudType } from '../contract/api/schemas/cloud.ts';
import type { AgentConfig } from '../contract/host/machine-directory.ts';
import { MINUTE } from '../contract/text/duration.ts';
import type { CloudDefinition, CloudPlace } from '../records/entities/cloud.ts';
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
  controllerUuid: string;
}

export type CloudFactory = (access: CloudAccess) => Cloud | Promise<Cloud>;

/** What a model itself owns in each type of cloud. It is made before all else, and goes last. */
export const MODEL_RESOURCE: Partial<Record<CloudType, ModelResourceKind>> = {
  kubernetes: 'namespace',
  ec2: 'network',
};

export type ResourceSpec = ResourceRef & {
  /** The model's own resource, where it has one. */
  within?: ResourceDetails | undefined;
  /** For `create`: what `plan` gave. */
  plan?: object | undefined;
  /** For `plan`: the model's settings. */
  config?: ConfigValues | undefined;
  /** For `plan`: the zone that it must be in. */
  zone?: string | undefined;
  /** For `plan`: how many earlier plans the cloud has refused. */
  refusals?: number | undefined;
} & (
    | ({ kind: 'machine'; agent: AgentConfig } & MachineWishes)
    | { kind: 'volume'; sizeMib?: number | undefined; host?: string | undefined }
    | { kind: ModelResourceKind; modelName: string }
  );

export type MachineSpec = Extract<ResourceSpec, { kind: 'machine' }>;
export type VolumeSpec = Extract<ResourceSpec, { kind: 'volume' }>;

/** Asking again would fail the same way, so the resource waits for `retry-provisioning`. */
export class ProvisioningError extends Error {
  override readonly name: string = 'ProvisioningError';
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

/** How far behind the lists of an eventually consistent cloud may be. AWS says to allow up to five minutes. */
export const LISTING_LAG = 5 * MINUTE;

export interface IngressRule {
  protocol: 'tcp' | 'udp' | 'icmp';
  from: number;
  to: number;
  cidr: string;
}

/** Both throw `NotReady` until the cloud has done it. */
export interface Disks {
  /** Gives the paths at one of which the machine will find the disk. */
  attach(volume: ResourceRef, machine: ResourceRef): Promise<string[]>;
  detach(volume: ResourceRef): Promise<void>;
}

/** Whether volumes are disks, which the controller attaches and the agent mounts. */
export function hasDisks({ cloudType }: CloudPlace): boolean {
  return cloudType === 'ec2';
}

/**
 * Every method may be called again with the same argument, and throws when it cannot tell: unreachable is
 * not gone. Errors carry a message for the user. Machines and volumes are deleted and released in any order, so
 * deleting one must never take another's data with it.
 */
export interface Cloud {
  /** Gives undefined once nothing that is tagged with this id is left. */
  observe(resource: ResourceRef): Promise<ResourceDetails | undefined>;
  /** Makes whatever part of the resource is missing, a machine's running agent included. */
  create(spec: ResourceSpec): Promise<ResourceDetails>;
  /** Starts the deletion; `observe` confirms it. */
  delete(resource: ResourceRef): Promise<void>;
  /** Removes the tag and keeps the data. A released machine's agent stops, and its workloads go on. */
  release(resource: ResourceRef): Promise<void>;
  /** Everything that is tagged as this controller's. */
  list(): Promise<ResourceRef[]>;
  /** The location that `create` would give, where that follows from the id. It changes nothing. */
  locate?(resource: ResourceRef): Promise<string>;
  /** Whose things it sees, where a change of credential can change that. */
  accountId?(): Promise<string | undefined>;
  /** Throws unless the cloud answers and accepts the credential. It changes nothing. */
  checkAccess?(): Promise<void>;
  /** Throws unless the own resource of a model of this name could be made. It changes nothing. */
  checkModel?(name: string): Promise<void>;
  /** Gives the id of the machine that the cloud issued this proof to. */
  identify?(modelUuid: string, proof: string): Promise<string | undefined>;
  /** Forces out a resource that is being deleted, past what others have put in its way. */
  stripFinalizers?(resource: ResourceRef): Promise<void>;
  /** Deletes the account that was made for this controller. */
  giveUpAccess?(): Promise<void>;
  /**
   * For a cloud whose lists lag, and which makes a thing once only if it is asked in the same words each time.
   * Gives those words as JSON, and makes nothing. They are stored before `create`, until it succeeds or is refused.
   */
  plan?(spec: ResourceSpec): Promise<object>;
  readonly disks?: Disks;
  /** Leaves exactly these rules on the machine. */
  setIngress?(machine: ResourceRef, rules: IngressRule[]): Promise<void>;
}
