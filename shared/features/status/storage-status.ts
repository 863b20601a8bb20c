import { hasPods, providerOf } from '../../clouds/registry.ts';
import type { StorageStatus } from '../../contract/api/schemas/status.ts';
import { isPersistent, kindOfStorage, type Storage } from '../../records/entities/storage.ts';
import { storageRemoval, unitRemoval } from '../../records/state/lineage.ts';
import { resourceOfStorage } from '../../records/state/lookups.ts';
import type { Observation } from '../../records/state/state.ts';
import { locationFor } from '../storage/disks.ts';
import { failedAttachment } from '../storage/failed-attachment.ts';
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
  const fault = storage.fault ?? (unit && failedAttachment(unit) === id ? unit.failure?.cause : undefined);
  const error = volume?.lastError ?? (unit && !leaving ? fault : undefined);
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
