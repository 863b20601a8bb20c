import type { CharmDescription, ConfigValues } from '../../contract/api/schemas/charm.ts';
import type { ExposedEndpoints } from '../../contract/api/schemas/exposure.ts';
import type { CharmOrigin } from '../../contract/api/schemas/origin.ts';
import type { UnitStorage } from '../../contract/charm/storage.ts';
import type { Change } from '../../kernel/change.ts';
import type { Archive } from '../../kernel/context.ts';
import { ModelCollection } from '../../kernel/store/collection.ts';
import { beingRemoved, type Model, notFound } from './model.ts';
import type { Removal } from './removal.ts';
import type { MachineWishes } from './resource.ts';

/** Every poll of every unit reads this record, so large values such as config are stored separately. */
export interface Application extends MachineWishes {
  name: string;
  createdAt: number;
  charm: CharmRevision;
  /** Rises with each new charm or charm resource. A unit runs upgrade-charm when it catches up. */
  charmVersion: number;
  /** Whether units in error also upgrade to this `charmVersion`, as with `refresh --force-units`. */
  forceUnits?: boolean | undefined;
  /** Charms from before a refresh, which some unit may still run. */
  retiredCharms?: RetiredCharm[] | undefined;
  subordinate: boolean;
  configVersion: number;
  leaderSettingsVersion?: number;
  /** Whether its units may read the model's cloud credential. */
  trust?: boolean | undefined;
  /** The storage directives: what each new unit gets. */
  storage: UnitStorage[];
  relations: number[];
  /** Only on Kubernetes. */
  scale?: Scale;
  exposed?: ExposedEndpoints | undefined;
  removal?: Removal;
}

export interface CharmRevision extends Archive {
  /** The id of the charm's upload. */
  id: string;
  name: string;
  revision: number;
  origin: CharmOrigin;
  /** Set if its description has an LXD profile, which saves reading that. */
  hasProfile?: true | undefined;
}

type RetiredCharm = CharmRevision & { retiredAt: number };

/** On Kubernetes, an application's units have the ordinals 0 to `units` - 1, like its StatefulSet's pods. */
export interface Scale {
  units: number;
  since: number;
  /** The model's `workload-storage` at the deploy, since a StatefulSet's claim templates cannot change. */
  storageClass: string;
  /** An unfinished scale-down: ordinals `units` to `below` - 1 have yet to be given this removal. */
  surplus?: { below: number; removal: Removal } | undefined;
}

export interface WorkloadStatus {
  status: string;
  message: string;
  since: number;
}

/** Units whose numbers are reserved but whose records are not yet written, because one transaction was too small. */
export interface UnitOrder {
  id: string;
  application: string;
  next: number;
  count: number;
  placements: string[];
}

export const applications = new ModelCollection<Application>('model', 'application');
/** The status that each application's leader set for it. */
export const applicationStatuses = new ModelCollection<WorkloadStatus>('model', 'application-status');
export const unitOrders = new ModelCollection<UnitOrder>('model', 'order');
export const descriptions = new ModelCollection<CharmDescription>('data', 'description');
export const configs = new ModelCollection<ConfigValues>('data', 'config');

/** The description and config that an application had when it was refreshed, by the old charm's id. */
export const retiredDescriptions = new ModelCollection<CharmDescription>('data', 'retired-description');
export const retiredConfigs = new ModelCollection<ConfigValues>('data', 'retired-config');

export async function requireApplication(change: Change, model: Model, name: string): Promise<Application> {
  const application = await change.get(applications.key(model.uuid, name));
  if (!application) throw notFound(model, 'application', name);
  return application;
}

/** Also guards the record, so the change commits only if the application is still alive. */
export async function requireLiveApplication(
  change: Change,
  model: Model,
  name: string,
): Promise<Application> {
  const application = await requireApplication(change, model, name);
  if (application.removal) throw beingRemoved(model, 'application', name);
  change.guard(applications.key(model.uuid, name));
  return application;
}

export async function readDescription(change: Change, model: Model, name: string): Promise<CharmDescription> {
  const description = await change.get(descriptions.key(model.uuid, name));
  if (!description) throw notFound(model, 'application', name);
  return description;
}

/** The charm's URL, in Juju's form. */
export function charmUrl({ name, revision, origin }: CharmRevision): string {
  return origin.source === 'local'
    ? `local:${name}-${revision}`
    : `ch:${origin.architecture}/${origin.name}-${revision}`;
}
