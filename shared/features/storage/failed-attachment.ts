import { isStorageFault } from '../../contract/values/storage-fault.ts';
import type { Unit } from '../../records/entities/unit.ts';
import { unitRemoval } from '../../records/state/lineage.ts';
import type { ModelState } from '../../records/state/state.ts';

/** The storage whose `storage-attached` hook the unit is stuck on, if that hook never reached the charm. */
export function failedAttachment({ failure }: Unit): string | undefined {
  return failure?.hook.kind === 'storage-attached' && isStorageFault(failure.cause)
    ? failure.hook.storage
    : undefined;
}

/** The charm has never heard of such storage. So once that is leaving, its hook need not hold up the removal. */
export function isAttachmentMoot(state: ModelState, unit: Unit): boolean {
  const id = failedAttachment(unit);
  return id !== undefined && (unit.storage[id]?.detaching ?? unitRemoval(state, unit)) !== undefined;
}
