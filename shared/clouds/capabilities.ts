// What a cloud may declare of itself. The controller asks `can(place, capability)`, and never for a cloud's type.

import type { ConfigValues } from '../contract/api/schemas/charm.ts';
import type { ResourceRef, VolumeAccess } from '../records/entities/resource.ts';
import type { CharmProfile, Cloud } from './cloud.ts';

/** Each capability, with the calls that the client of a cloud that declares it must answer. */
interface Capabilities {
  /** A model is in a region of the user's choice. */
  regions: never;
  /** Machines are processes on the controller's host. Hooks have the controller's rights, and it restarts agents. */
  'controller-host': never;
  /** The cloud creates no machines. Users enrol hosts, and only a host's agent can remove what is on that host. */
  'enrolled-hosts': never;
  /** Any process on a machine can read the machine's boot data, so that data carries only a one-time token. */
  'readable-boot-data': never;
  /** Volumes exist apart from machines, and the controller attaches each to the machine of its unit. */
  disks: 'attach' | 'detach';
  /** Each machine has a firewall, which follows `expose`. */
  firewall: 'setIngress';
  /** Each machine has the `lxd-profile.yaml` of each charm on it. */
  profiles: 'setProfiles';
  /** The cloud can say, before anything is stored, whether it would accept a credential or a model. */
  preflight: 'checkAccess' | 'checkModel';
  /** A machine starts with no token, and shows a proof from the cloud to get one. */
  attestation: 'identify';
  /** Others can put finalizers on a resource, which hold up its deletion. */
  finalizers: 'stripFinalizers';
  /** Adding the cloud may have made an account in it for this controller. */
  'service-account': 'deleteAccount';
}

export type Capability = keyof Capabilities;

export interface IngressRule {
  protocol: 'tcp' | 'udp' | 'icmp';
  from: number;
  to: number;
  cidr: string;
}

interface CapabilityCalls {
  /**
   * Throws `NotReady` until the volume is attached. A cloud that mounts volumes itself should do so at `mountPoint`,
   * and the agent binds any other directory there. Until a `detach`, each call has the same machine and mount point.
   */
  attach(volume: ResourceRef, machine: ResourceRef, mountPoint: string): Promise<VolumeAccess>;
  /** Throws `NotReady` until the volume is detached. */
  detach(volume: ResourceRef): Promise<void>;
  /** Leaves exactly these rules on the machine. */
  setIngress(machine: ResourceRef, rules: IngressRule[]): Promise<void>;
  /** Leaves exactly these charms' profiles on the machine. Throws `NotReady` until that is done. */
  setProfiles(machine: ResourceRef, profiles: CharmProfile[]): Promise<void>;
  /** Throws unless the cloud answers and accepts the credential. It changes nothing. */
  checkAccess(): Promise<void>;
  /** Throws unless a model of this name could have its own resource, such as a namespace. It changes nothing. */
  checkModel(name: string, config: ConfigValues): Promise<void>;
  /** Gives the resource id of the machine that the cloud issued this proof to. */
  identify(modelUuid: string, proof: string): Promise<string | undefined>;
  /** Forces out a resource that is being deleted. */
  stripFinalizers(resource: ResourceRef): Promise<void>;
  /** Deletes the service account, if one was made. The error says how to delete the account by hand. */
  deleteAccount(): Promise<void>;
}

/** The client of a cloud that has these capabilities. */
export type CloudWith<Declared extends Capability> = Cloud & Pick<CapabilityCalls, Capabilities[Declared]>;
