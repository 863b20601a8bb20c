import { formatDuration, MINUTE, SECOND } from '../../../shared/contract/text/duration.ts';

/** How late a forced removal may end, whatever its agents, its cloud and other controllers do. */
export const SLACK = 5 * SECOND;
/** It may instead take this long from the last fault inside the controller. */
export const RECOVERY = 5 * MINUTE;

/** Holds each forced removal to its deadline. A destroy has ended when its model is purged. */
export class Deadlines {
  #site;
  #pending = new Map();

  constructor(site) {
    this.#site = site;
  }

  get arePending() {
    return this.#pending.size > 0;
  }

  expect(model, kind: string, id: string, deadline: number) {
    const key = `${kind} ${id} of ${model.uuid}`;
    if (deadline >= this.#pending.get(key)?.deadline) return;
    const { world, faults, name } = this.#site;
    const entry = { deadline };
    this.#pending.set(key, entry);
    const judge = () => {
      if (this.#pending.get(key) !== entry) return;
      const wait = Math.max(deadline + SLACK, faults.disturbedAt + RECOVERY) - world.clock.now;
      if (wait > 0) return world.clock.after(wait, judge, world.clock.outside);
      const late = formatDuration(world.clock.now - deadline);
      world.fail(
        'deadlines',
        `in ${name}:${model.record.name}, ${kind} ${id} is still there ${late} after its deadline`,
      );
    };
    judge();
  }

  /** Force also passes from one record to another, as from a unit to its machine. */
  follow({ model, kind, id, after }) {
    const { clock, tally } = this.#site.world;
    if (kind !== 'resource' && after?.removal?.abandonAt !== undefined)
      this.expect(model, kind, id, Math.max(after.removal.abandonAt, clock.now));
    if (after && !after.destruction?.outcome?.purged) return;
    const key = `${kind} ${id} of ${model.uuid}`;
    const { deadline } = this.#pending.get(key) ?? {};
    if (!this.#pending.delete(key)) return;
    const { disturbedAt } = this.#site.faults;
    tally.count('forced removals');
    if (disturbedAt + RECOVERY < deadline) tally.measure('past a deadline', clock.now - deadline);
    else
      tally.measure('past a deadline and the last fault inside', clock.now - Math.max(deadline, disturbedAt));
  }
}
