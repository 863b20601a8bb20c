// The flags that `deploy` and `add-unit` share.

import type { Command } from 'commander';
import { LIMITS } from '../../shared/contract/limits.ts';
import { machineId, storageId } from '../../shared/contract/names.ts';
import { counted } from '../../shared/contract/text/words.ts';
import { type ModelOptions, modelOption } from '../connection.ts';
import { UsageError } from '../errors.ts';
import { refuseContainer } from '../input/placement.ts';
import { asUsage, listOf, valid, wholeNumber } from '../input/values.ts';

const MOST_UNITS_NAMED = 10;

export function addUnitOptions(command: Command, fewest: number): Command {
  return command
    .addOption(modelOption())
    .option(
      '-n, --num-units <count>',
      'how many units (default: 1)',
      wholeNumber('--num-units', fewest, LIMITS.unitsPerRequest),
    )
    .option(
      '--to <machines>',
      'existing machines for the first units, separated by commas',
      listOf(placement),
    )
    .option('--attach-storage <ids>', 'detached storage for the one unit to take', listOf(valid(storageId)));
}

function placement(text: string): string {
  asUsage(() => refuseContainer(text));
  return valid(machineId)(text);
}

export interface UnitOptions extends ModelOptions {
  numUnits?: number;
  to?: string[];
  attachStorage?: string[];
}

export function checkUnitOptions({ numUnits = 1, to = [], attachStorage }: UnitOptions): void {
  if (to.length > numUnits) {
    throw new UsageError(
      `--to names ${counted(to.length, 'machine')} for ${counted(numUnits, 'unit')}`,
      'Give the number of units with -n.',
    );
  }
  if (attachStorage && numUnits !== 1) throw new UsageError('--attach-storage needs exactly one unit');
}

export function describeUnits(units: string[]): string {
  if (units.length > MOST_UNITS_NAMED) return `${units.length} units, ${units[0]} to ${units.at(-1)}`;
  return units.length === 0 ? 'no units' : `${units.length === 1 ? 'unit' : 'units'} ${units.join(', ')}`;
}
