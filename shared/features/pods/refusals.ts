// What a model whose units are pods cannot do. The messages say Kubernetes, which is how users know such a cloud.

import { hasPods, providerOf } from '../../clouds/registry.ts';
import type { CharmStorage } from '../../contract/api/schemas/charm.ts';
import { WispError } from '../../contract/errors.ts';
import type { Application } from '../../records/entities/application.ts';
import type { Model } from '../../records/entities/model.ts';

export function refuseWithPods(model: Model, what: string, hint: string): void {
  if (hasPods(model))
    throw new WispError('refused', `model "${model.name}" is on Kubernetes, where ${what}`, hint);
}

export function refuseMachines(model: Model): void {
  refuseWithPods(model, 'there are no machines', 'Each unit is a pod. Use "wisp scale-application".');
}

export function refuseStorageChange(model: Model): void {
  const hint =
    'Give it with "wisp deploy --storage". A unit that is scaled back in gets the storage that it had.';
  refuseWithPods(model, "a unit's storage is fixed", hint);
}

export function checkFitsPods(model: Model, { name, subordinate }: Application): void {
  if (subordinate) refuseWithPods(model, 'there are no subordinates', 'Deploy it in a model of machines.');
  const longest = providerOf(model).pods?.longestName ?? Infinity;
  if (name.length > longest)
    refuseWithPods(model, `an application's name has at most ${longest} characters`, 'Choose a shorter one.');
}

/** A pod's volumes cannot change, so a new charm must make do with those that are there. */
export function checkVolumesSuffice(
  model: Model,
  application: Application,
  previous: CharmStorage[],
  next: CharmStorage[],
): void {
  const changed = providerOf(model).pods?.changedStorage(application, previous, next);
  if (changed === undefined) return;
  refuseWithPods(
    model,
    `a unit's storage is fixed, and the new charm changes storage "${changed}"`,
    'Deploy it as another application.',
  );
}
