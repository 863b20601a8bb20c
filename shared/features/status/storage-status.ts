import { hasPods, providerOf } from '../../clouds/registry.ts';
import type { StorageStatus } from '../../contract/api/schemas/status.ts';
import { isAboutStorage } from '../../records/entities/hook.ts';
import { isPersistent, kindOfStorage, type Storage } from '../../records/entities/storage.ts';
import type { Unit } from '../../records/entities/unit.ts';
import { storageRemoval, unitRemoval } from '../../records/state/lineage.ts';
import { resourceOfStorage } from '../../records/state/lookups.ts';
import type { Observation } from '../../records/state/state.ts';
import { locationFor } from '../storage/disks.ts';
import { storageChoiceFor } from '../teardown/effects.ts';
import { statusInfo } from './unit-status.ts';

const FATES = { destroy: 'to be destroyed with its data', release: 'to be released with its data kept' };

export function storageStatus({ state }: Observation, storage: Storage): StorageStatus {
  const { id } = storage;
  const volume = resourceOfStorage(state, id);
  const dying = storageRemoval(state, storage) !== undefined;
  const unit = state.units.get(storage.unit ?? '');
  const attachment = unit?.storage[id];
  const leaving = unit && (attachment?.detaching ?? unitRemoval(state, unit)) !== undefined;
  const choice = storageChoiceFor(state, storage);
  const error =
    volume?.lastError ?? (unit && !leaving ? (storage.fault ?? attachFailure(unit, id)) : undefined);
  const displaced = unit && storage.displaced && `not at the charm's location, since ${storage.displaced}`;
  const current = (): string => {
    if (error) return 'error';
    if (!unit) return dying ? 'destroying' : 'detached';
    if (leaving) return 'detaching';
    return attachment?.attached ? 'attached' : 'attaching';
  };
  return {
    kind: kindOfStorage(storage),
    pool: storage.pool ?? (volume && providerOf(volume).storage.provider.name),
    life: dying ? 'dying' : 'alive',
    status: statusInfo(current(), error ?? (choice ? FATES[choice] : displaced), storage.since),
    persistent: isPersistent(storage),
    location: volume?.details?.location,
    'size-mib': storage.sizeMib,
    attachments: unit && {
      units: {
        [unit.name]: {
          machine: hasPods(state.model) ? undefined : unit.machine,
          location: locationFor(state, unit, id),
          life: leaving ? 'dying' : 'alive',
        },
      },
    },
  };
}

/** A `storage-attached` hook that could not be run has a cause, such as a mount that failed, and no exit code. */
function attachFailure({ failure }: Unit, id: string): string | undefined {
  return isAboutStorage(failure?.hook, id) ? failure?.cause : undefined;
}
