import type { Command } from 'commander';
import type { RemovalTarget } from '../../shared/contract/api/routes/teardown.ts';
import {
  applicationName,
  endpointReference,
  machineId,
  storageId,
  unitName,
} from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { UsageError } from '../errors.ts';
import { addPromptOptions } from '../input/prompt.ts';
import { each, valid, wholeNumber } from '../input/values.ts';
import { changeScale } from '../kubernetes/scale.ts';
import { addRemovalOptions, type RemovalOptions } from '../removal/options.ts';
import { removeTargets } from '../removal/remove.ts';

interface RemoveOptions extends RemovalOptions {
  destroyStorage?: true;
  keepInstance?: true;
  destroy?: boolean;
}

export function addRemoveCommands(program: Command): void {
  const application = defineCommand(program, {
    name: 'remove-application',
    action: 'remove application',
    summary: 'remove applications, with their units and relations',
    details: 'A machine that is left with no units goes too.',
    examples: [
      'remove-application client --until-gone',
      'remove-application store --force --destroy-storage --no-prompt',
    ],
  })
    .argument('<applications...>', 'the applications', each(valid(applicationName)))
    .option('--destroy-storage', 'delete their storage; otherwise it is detached and kept');
  addPromptOptions(addRemovalOptions(application)).action(removeWithStorage('application'));

  const unit = defineCommand(program, {
    name: 'remove-unit',
    action: 'remove unit',
    summary: 'remove units',
    details: 'A machine that is left with no units goes too.',
    examples: [
      'remove-unit store/1 store/2',
      'remove-unit store/0 --force --no-wait',
      'remove-unit store --num-units 2',
    ],
  })
    .argument('<units...>', 'the units or, with --num-units, their application')
    .option(
      '--num-units <count>',
      'on Kubernetes, how many of the highest units to remove',
      wholeNumber('--num-units', 1),
    )
    .option('--destroy-storage', 'delete their storage; otherwise it is detached and kept');
  addPromptOptions(addRemovalOptions(unit)).action(removeUnits);

  const relation = defineCommand(program, {
    name: 'remove-relation',
    action: 'remove relation',
    summary: 'remove a relation',
    examples: ['remove-relation client store', 'remove-relation 4 --force'],
  })
    .argument('<first>', "application[:endpoint], or the relation's id")
    .argument('[second]', 'application[:endpoint]', valid(endpointReference));
  addRemovalOptions(relation)
    .option('--no-prompt', 'accepted for scripts; this command never asks')
    .action(removeRelation);

  const machine = defineCommand(program, {
    name: 'remove-machine',
    action: 'remove machine',
    summary: 'remove machines',
    details: 'A machine that has units needs --force, which removes them too.',
    examples: ['remove-machine 3', 'remove-machine 3 --force --until-gone'],
  })
    .argument('<ids...>', 'the machines', each(valid(machineId)))
    .option('--keep-instance', 'leave the instance in its cloud, and only stop managing it');
  addPromptOptions(addRemovalOptions(machine)).action(removeMachines);

  const storage = defineCommand(program, {
    name: 'remove-storage',
    action: 'remove storage',
    summary: 'remove storage from a model, and delete its data',
    details: 'Storage that is attached needs --force.',
    examples: ['remove-storage data/0', 'remove-storage data/0 --no-destroy'],
  })
    .argument('<ids...>', 'the storage', each(valid(storageId)))
    .option('--no-destroy', 'release it: keep the data, and say where it is');
  addRemovalOptions(storage)
    .option('--no-prompt', 'accepted for scripts; this command never asks')
    .action(removeStorage);
}

function removeWithStorage(
  kind: 'application' | 'unit',
): (ids: string[], options: RemoveOptions) => Promise<void> {
  return (ids, options) => {
    const destroyStorage = options.destroyStorage === true;
    return removeTargets(
      ids.map((id) => ({ kind, id, destroyStorage })),
      options,
    );
  };
}

function removeUnits(names: string[], options: RemoveOptions & { numUnits?: number }): Promise<void> {
  if (options.numUnits === undefined) return removeWithStorage('unit')(names.map(valid(unitName)), options);
  const [application = '', ...others] = names;
  if (others.length > 0 || application.includes('/'))
    throw new UsageError("--num-units takes one application's name");
  return changeScale(valid(applicationName)(application), { by: -options.numUnits }, options);
}

function removeRelation(first: string, second: string | undefined, options: RemoveOptions): Promise<void> {
  if (second === undefined && !/^\d+$/.test(first))
    throw new UsageError("give two applications, or a relation's id");
  const target: RemovalTarget = {
    kind: 'relation',
    id:
      second === undefined
        ? wholeNumber("a relation's id", 0)(first)
        : [valid(endpointReference)(first), second],
  };
  return removeTargets([target], { ...options, prompt: false });
}

function removeMachines(ids: string[], options: RemoveOptions): Promise<void> {
  const keepInstance = options.keepInstance === true;
  return removeTargets(
    ids.map((id) => ({ kind: 'machine', id, keepInstance })),
    options,
  );
}

function removeStorage(ids: string[], options: RemoveOptions): Promise<void> {
  const choice = options.destroy ? 'destroy' : 'release';
  return removeTargets(
    ids.map((id) => ({ kind: 'storage', id, choice })),
    { ...options, prompt: false },
  );
}
