// A missing guard shows only if a record goes between a read and a commit, which chance alone seldom arranges.

import { SECOND } from '../../../shared/contract/text/duration.ts';
import { keyText } from '../../../shared/kernel/store/store.ts';
import { REMOVING, User } from '../operations.ts';

/** Such a commit is the kind that can leave an orphan. */
export function addsRecord(writes) {
  return writes.some(
    ({ action, expect, key }) => action === 'put' && expect === 'absent' && /^(model|data)#/.test(key.pk),
  );
}

/** Holds a commit while a user removes something that its function has read, and that the commit does not name. */
export function overtake({ world }, writes) {
  const { clock, dice } = world;
  const unguarded = new Set(clock.current.reads.map(keyText));
  for (const { key } of writes) unguarded.delete(keyText(key));
  clock.spawn(async () => {
    const answer = new Rival(world, unguarded).removeOne();
    world.answers.push(answer);
    await answer;
  });
  return clock.sleep(dice.between(SECOND, 15 * SECOND));
}

/** A user who sees only some records. */
class Rival extends User {
  #keys: Set<string>;

  constructor(world, keys: Set<string>) {
    super(world, world.dice);
    this.#keys = keys;
  }

  find(kind: string, accept = () => true) {
    const sees = ({ model, id }) =>
      [
        { pk: 'models', sk: id },
        { pk: `model#${model.uuid}`, sk: `${kind}#${id}` },
        { pk: `data#${model.uuid}`, sk: `${kind}#${id}` },
      ].some((key) => this.#keys.has(keyText(key)));
    return super.find(kind, (target) => sees(target) && accept(target));
  }

  removeOne() {
    const untried = Object.values(REMOVING);
    while (untried.length > 0) {
      const [operation] = untried.splice(this.dice.between(0, untried.length - 1), 1);
      const answer = operation(this);
      if (answer) return answer;
    }
  }
}
