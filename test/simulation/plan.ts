import { MINUTE, SECOND } from '../../shared/contract/text/duration.ts';
import { BUILDING, CHANGING, REMOVING } from './operations.ts';
import { Dice } from './world/dice.ts';
import { FAULTS } from './world/faults.ts';

/** An operation or the start of a fault. Each has a seed of its own, so dropping one step changes the others little. */
export interface Step {
  name: string;
  seed: number;
  /** How long until the next step, whether or not this one has been answered. Absent to wait for the answer. */
  pause?: number;
}

/** Small, since the same few records must meet many faults. A second model is usually on the other controller. */
const OPENINGS = [
  ['add-model', 'create-pool', 'deploy-db', 'add-storage', 'add-unit'],
  ['add-model', 'deploy-db', 'deploy-web', 'integrate', 'add-secret'],
  ['add-model', 'deploy-web', 'deploy-logger', 'integrate'],
  ['add-model', 'deploy-db', 'offer', 'add-model', 'deploy-web', 'consume'],
  ['add-model', 'deploy-db', 'offer', 'add-model', 'deploy-web', 'consume'],
];

/** Each plan leaves out some operations and faults altogether, so that the rest meet each other more often. */
export function planFor(seed: number): Step[] {
  const dice = new Dice(seed);
  const some = (table) => Object.keys(table).filter(() => dice.chance(0.5));
  const step = (name, pause = undefined) => ({ name, seed: dice.word(), pause });
  const operations = [some(BUILDING), some(CHANGING), some(REMOVING), some(REMOVING)].flat();
  const opening = dice.pick(OPENINGS);
  const steps = opening.map((name) => step(name));
  const settling = step('status', dice.anyScale(500, MINUTE));
  steps.push(settling);
  // A refresh has most to get wrong while the units of the opening are all still there.
  if (dice.chance(0.3))
    steps.push(step(dice.pick(['refresh', 'refresh-twice']), dice.anyScale(1, 2 * MINUTE)));
  for (let left = dice.between(4, 14); left > 0; left--)
    steps.push(
      step(dice.pick(operations) ?? 'status', dice.anyScale(1, dice.pick([100, 5 * SECOND, 2 * MINUTE]))),
    );
  const faults = some(FAULTS);
  for (let left = dice.between(2, 7); left > 0; left--)
    steps.splice(dice.between(0, steps.length - 1), 0, step(dice.pick(faults) ?? 'crash', 0));
  // Races are between a decision and its commit, so many plans widen that gap.
  if (dice.chance(0.3)) steps.splice(dice.between(0, opening.length), 0, step('slow-commit', 0));
  // Agents add most of their records just after the opening, before any step could remove their parents.
  if (dice.chance(0.3)) steps.splice(steps.indexOf(settling), 0, step('overtaken-commit', 0));
  return steps;
}
