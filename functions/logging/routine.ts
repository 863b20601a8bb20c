import { leases, type Mark, marks } from '../../shared/kernel/marks.ts';
import { isWithin, partitionOf } from '../../shared/kernel/store/collection.ts';
import type { Edit } from '../../shared/kernel/store/transaction.ts';
import { shipments } from '../../shared/records/entities/log.ts';
import { connections } from '../../shared/records/entities/machine.ts';
import { pollRecords } from '../../shared/records/entities/remote-controller.ts';
import { units } from '../../shared/records/entities/unit.ts';

/** Whether a model in which nothing happens makes this edit too, so that it is no reason for a line in the log. */
export function isRoutineEdit({ key, after }: Edit): boolean {
  // Someone who finds a correlation id in the work's line must find where it began.
  if (marks.contains(key)) return (after as Mark | undefined)?.correlationId === undefined;
  const [, model = ''] = key.pk.split('#');
  return [
    partitionOf('presence', model),
    connections.range(model),
    // `update-status` changes only its unit's record. Any other hook also adds to the unit's status history.
    units.range(model),
    partitionOf('log', model),
    shipments.range(model),
    pollRecords.range(),
    leases.range(),
  ].some((range) => isWithin(range, key));
}
