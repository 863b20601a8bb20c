import type { ClaimTemplate } from '../../clouds/kubernetes/names.ts';
import type { CharmStorage } from '../../contract/api/schemas/charm.ts';
import { WispError } from '../../contract/errors.ts';
import { compareNames } from '../../contract/text/order.ts';
import type { Application } from '../../records/entities/application.ts';
import type { CloudPlace } from '../../records/entities/cloud.ts';
import type { Model } from '../../records/entities/model.ts';

// How a unit is laid out on Kubernetes, and what cannot be. This talks to no cluster.

const DEFAULT_CLAIM_MIB = 1024;
/** A pod's revision label is its StatefulSet's name and 11 more characters, and may have 63. */
const LONGEST_NAME = 52;

export function isKubernetes({ cloudType }: Pick<CloudPlace, 'cloudType'>): boolean {
  return cloudType === 'kubernetes';
}

export function refuseOnKubernetes(model: Model, what: string, hint: string): void {
  if (isKubernetes(model))
    throw new WispError('refused', `model "${model.name}" is on Kubernetes, where ${what}`, hint);
}

export function refuseMachines(model: Model): void {
  refuseOnKubernetes(model, 'there are no machines', 'Each unit is a pod. Use "wisp scale-application".');
}

export function refuseStorageChange(model: Model): void {
  const hint =
    'Give it with "wisp deploy --storage". A unit that is scaled back in gets the storage that it had.';
  refuseOnKubernetes(model, "a unit's storage is fixed", hint);
}

export function checkFitsKubernetes(model: Model, { name, subordinate }: Application): void {
  if (subordinate)
    refuseOnKubernetes(model, 'there are no subordinates', 'Deploy it in a model of machines.');
  if (name.length > LONGEST_NAME)
    refuseOnKubernetes(
      model,
      `an application's name has at most ${LONGEST_NAME} characters`,
      'Choose a shorter one.',
    );
}

/** One for each storage instance of a unit, with the name that the charm knows it by. */
export function planClaims(
  { storage, createdAt, scale }: Application,
  declared: CharmStorage[],
): { storageName: string; template: ClaimTemplate }[] {
  const instances = [...storage]
    .sort((left, right) => compareNames(left.name, right.name))
    .flatMap((plan) => Array.from({ length: plan.count }, (_, index) => ({ ...plan, index })));
  return instances.map(({ name, index, sizeMib }, position) => {
    const { location, maximumCount } = declared.find((store) => store.name === name) ?? {};
    const root = location ?? `/var/lib/juju/storage/${name}`;
    const template = {
      // With the time, a later application of the same name does not mount what this one left.
      name: `${name.replaceAll('_', '-').slice(0, 40)}-${createdAt.toString(36)}${position.toString(36)}`,
      mountPath: location && maximumCount === 1 ? root : `${root}/${index}`,
      sizeMib: sizeMib || DEFAULT_CLAIM_MIB,
      storageClass: scale?.storageClass || undefined,
    };
    return { storageName: name, template };
  });
}

/** A StatefulSet's claim templates cannot change, so a new charm must make do with the claims that are there. */
export function checkClaimsSuffice(
  model: Model,
  application: Application,
  previous: CharmStorage[],
  next: CharmStorage[],
): void {
  const present = planClaims(application, previous);
  const moved = planClaims(application, next).find(
    ({ storageName, template }, position) =>
      !next.some(({ name }) => name === storageName) ||
      template.mountPath !== present[position]?.template.mountPath,
  );
  const unmet = next.find(({ name, minimumCount, maximumCount = Infinity, minimumSizeMib = 0 }) => {
    const claims = present.filter(({ storageName }) => storageName === name);
    const small = claims.some(({ template }) => template.sizeMib < minimumSizeMib);
    return small || claims.length < minimumCount || claims.length > maximumCount;
  });
  const changed = moved?.storageName ?? unmet?.name;
  if (changed === undefined) return;
  refuseOnKubernetes(
    model,
    `a unit's storage is fixed, and the new charm changes storage "${changed}"`,
    'Deploy it as another application.',
  );
}
