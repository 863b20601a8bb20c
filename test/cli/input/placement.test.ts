import { Command } from 'commander';
import { expect, test } from 'vitest';
import { addUnitOptions } from '../../../cli/flags/units.ts';
import { hostPlacement } from '../../../cli/host/target.ts';

test.each(['lxd', 'lxd:0', 'kvm:3'])('%s is refused by name, by --to and by add-machine', (text) => {
  const cause = `"${text}" asks for a container within a machine`;
  expect(() => addUnitOptions(new Command(), 1).parse(['--to', `0,${text}`], { from: 'user' })).toThrow(
    cause,
  );
  expect(() => hostPlacement(text)).toThrow(cause);
});
