import type { Entity, RootCauses } from '../../shared/contract/api/schemas/removal.ts';
import { describeEntity } from '../../shared/contract/health/removal-text.ts';
import type { ModelConnection } from '../connection.ts';
import { printError } from '../output/print.ts';
import { indent } from '../output/table.ts';
import { causesInBrief, qualifyCauses } from '../views/blockers.ts';

/** Warns of what already blocks a removal, for a command that does not wait for it to end. */
export function warnIfBlocked(
  { prefix }: ModelConnection,
  { entity, blockedBy }: { entity: Entity; blockedBy?: RootCauses | undefined },
): void {
  if (!blockedBy) return;
  printError([
    `WARNING ${describeEntity(entity)} has to wait for this to be mended:`,
    ...indent(causesInBrief(qualifyCauses(blockedBy, prefix))),
  ]);
}
