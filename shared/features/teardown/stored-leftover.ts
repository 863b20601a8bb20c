import type { Leftover } from '../../contract/api/schemas/removal.ts';
import type { StoredLeftover } from '../../records/entities/model.ts';

/** For a leftover from a removed model's outcome or a stored answer. If it has no location, only its cloud is known. */
export function withLocation(leftover: StoredLeftover): Leftover {
  return { ...leftover, location: leftover.location ?? `cloud "${leftover.cloud}"` };
}
