// An application is a StatefulSet, a unit is one of its pods, and each instance of storage is a claim.

import type { CharmStorage } from '../../contract/api/schemas/charm.ts';
import { compareNames } from '../../contract/text/order.ts';
import type { Application } from '../../records/entities/application.ts';
import type { PodLayout } from '../provider.ts';
import {
  type ClaimPayload,
  type ClaimTemplate,
  claimName,
  type PodPayload,
  podName,
  podOf,
} from './names.ts';

const DEFAULT_CLAIM_MIB = 1024;
/** A pod's revision label is its StatefulSet's name plus 11 characters, and a label has at most 63. */
const LONGEST_NAME = 52;

export const STATEFUL_SET_LAYOUT: PodLayout = {
  longestName: LONGEST_NAME,
  layOut({ model, application, ordinal, image }, declared) {
    const seat = { application: application.name, ordinal };
    const replica = { namespace: model.name, ...seat };
    const templates = claimTemplates(application, declared);
    const pod: PodPayload = { ...replica, image, claims: templates.map(({ template }) => template) };
    return {
      pod: { seat: { ...seat, name: podName(pod) }, payload: pod },
      volumes: templates.map(({ storageName, template }) => {
        const claim: ClaimPayload = { ...replica, template };
        return {
          storageName,
          sizeMib: template.sizeMib,
          seat: { ...seat, name: claimName(claim) },
          payload: claim,
        };
      }),
    };
  },
  changedStorage,
  inspectCommand(resource) {
    const pod = podOf(resource);
    return `kubectl -n ${pod.namespace} describe pod ${podName(pod)}`;
  },
};

/** One claim template for each storage instance of a unit, with the charm's name for that storage. */
function claimTemplates(
  { storage, createdAt, scale }: Application,
  declared: CharmStorage[],
): { storageName: string; template: ClaimTemplate }[] {
  const instances = [...storage]
    .sort((left, right) => compareNames(left.name, right.name))
    .flatMap((store) => Array.from({ length: store.count }, (_, index) => ({ ...store, index })));
  return instances.map(({ name, index, sizeMib, attributes }, position) => {
    const { location, maximumCount } = declared.find((store) => store.name === name) ?? {};
    const root = location ?? `/var/lib/juju/storage/${name}`;
    const template = {
      // The creation time keeps a later application of the same name from mounting this one's claims.
      name: `${name.replaceAll('_', '-').slice(0, 40)}-${createdAt.toString(36)}${position.toString(36)}`,
      mountPath: location && maximumCount === 1 ? root : `${root}/${index}`,
      sizeMib: sizeMib || DEFAULT_CLAIM_MIB,
      storageClass: attributes?.['storage-class'] ?? (scale?.storageClass || undefined),
    };
    return { storageName: name, template };
  });
}

/** A StatefulSet's claim templates cannot change, so a new charm must make do with the claims that are there. */
function changedStorage(
  application: Application,
  previous: CharmStorage[],
  next: CharmStorage[],
): string | undefined {
  const present = claimTemplates(application, previous);
  const moved = claimTemplates(application, next).find(
    ({ storageName, template }, position) =>
      !next.some(({ name }) => name === storageName) ||
      template.mountPath !== present[position]?.template.mountPath,
  );
  const unmet = next.find(({ name, minimumCount, maximumCount = Infinity, minimumSizeMib = 0 }) => {
    const claims = present.filter(({ storageName }) => storageName === name);
    const small = claims.some(({ template }) => template.sizeMib < minimumSizeMib);
    return small || claims.length < minimumCount || claims.length > maximumCount;
  });
  return moved?.storageName ?? unmet?.name;
}
