import { machineId } from '../../shared/contract/names.ts';
import { UsageError } from '../errors.ts';

/** The value of --map-machines. */
export interface MachineMap {
  /** Each machine of the bundle is the model's machine with the same id, if there is one. */
  existing: boolean;
  /** The model's machine for some of the bundle's. */
  pairs: Map<string, string>;
}

export function machineMap(text: string): MachineMap {
  const map: MachineMap = { existing: false, pairs: new Map() };
  for (const item of text.split(',').map((part) => part.trim())) {
    const ids = item.split('=').map((id) => id.trim());
    const [from = '', to = ''] = ids;
    if (item === 'existing') {
      map.existing = true;
    } else if (ids.length !== 2 || !ids.every((id) => machineId.safeParse(id).success)) {
      throw new UsageError(
        `${JSON.stringify(item)} is not expected in --map-machines`,
        'Give "existing", pairs of BUNDLE-ID=MODEL-ID, or both, such as existing,1=4.',
      );
    } else if (map.pairs.has(from)) {
      throw new UsageError(`--map-machines maps machine ${from} twice`);
    } else {
      map.pairs.set(from, to);
    }
  }
  return map;
}
