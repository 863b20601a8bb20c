import type { ConfigValues } from '../api/schemas/charm.ts';
import type { CloudType } from '../api/schemas/cloud.ts';
import { MINUTE } from '../text/duration.ts';
import type { ClaimPlan, PodPlan } from './kubernetes/names.ts';

export interface CloudDefinition {
  name: string;
  type: CloudType;
  endpoint?: string | undefined;
  caCertificate?: string | undefined;
  region?: string | undefined;
  settings?: Record<string, string>;
  /** Whether a model with no credential acts with the controller's own role. */
  hasControllerRole?: boolean;
}

export interface CloudCredential {
  authType: string;
  attributes: Record<string, string>;
}

/** Where a model or a resource is. The cloud and the credential are named. */
export interface CloudPlace {
  cloud: string;
  cloudType: CloudType;
  region?: string | undefined;
  credential?: string | undefined;
}

/** All that it takes to act on a cloud. */
export interface CloudAccess {
  definition: CloudDefinition;
  region?: string | undefined;
  credential?: CloudCredential | undefined;
  controllerUuid: string;
}

export type CloudFactory = (access: CloudAccess) => Cloud | Promise<Cloud>;

export type ModelResourceKind = 'namespace' | 'network';

/** What a model itself owns in each type of cloud. It is made before all else, and goes last. */
export const MODEL_RESOURCE: Partial<Record<CloudType, ModelResourceKind>> = {
  kubernetes: 'namespace',
  ec2: 'network',
};

/** Says which resource is meant. A cloud tags what it makes with `id`, and finds it again by that alone. */
export interface ResourceRef {
  id: string;
  kind: 'machine' | 'volume' | ModelResourceKind;
  modelUuid: string;
  /** On Kubernetes, where a machine or a volume has its place. */
  pod?: PodPlan | undefined;
  claim?: ClaimPlan | undefined;
  /** Of a network: lists may still show its tags on what was released, so its deletion must take nothing along. */
  sparing?: boolean | undefined;
}

/** What a machine's agent needs to reach its controller. */
export interface AgentConfig {
  apiUrl: string;
  /** The only authority to trust there. Without one, the usual ones are. */
  caCert?: string | undefined;
  token: string;
  controllerUuid: string;
  modelUuid: string;
  machine: string;
  /** Only an agent that is installed on a host of its own has one, so no other can reboot anything. */
  rebootCommand?: string[] | undefined;
}

export interface MachineWishes {
  /** Such as `ubuntu@24.04`. */
  base?: string | undefined;
  /** As `parseConstraints` reads them. */
  constraints?: string | undefined;
}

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

export interface ResourceDetails {
  /** Where a person would look for it. On the local cloud, its directory. */
  location: string;
  /** Where a volume's unit finds it, if that is not its location. */
  mountPath?: string | undefined;
  address?: string | undefined;
  /** How an enrolled host was reached: `[user@]host[:port]`. */
  login?: string | undefined;
  publicAddress?: string | undefined;
  zone?: string | undefined;
  vpc?: string | undefined;
  /** In Juju's form, such as `arch=amd64 cores=2`. */
  hardware?: string | undefined;
  agentPid?: number | undefined;
  /** What keeps it from going, while it is being deleted. */
  heldBy?: string | undefined;
}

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

export function placeOf({ cloud, cloudType, region, credential }: CloudPlace): CloudPlace {
  return { cloud, cloudType, region, credential };
}
