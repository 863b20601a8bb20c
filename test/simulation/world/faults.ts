/**
 * Every fault, with the highest chance that it takes at each opportunity. Those `inside` hold up the controller
 * itself, and so are the only excuse for a forced removal that ends late.
 */
export const FAULTS = {
  'lost-event': { most: 1, inside: true },
  'late-event': { most: 0.5, inside: true },
  'repeated-event': { most: 1 },
  crash: { most: 0.1, inside: true },
  stall: { most: 0.1, inside: true },
  'slow-commit': { most: 1, inside: true },
  'overtaken-commit': { most: 0.5, inside: true },
  conflict: { most: 0.5, inside: true },
  throttling: { most: 0.3, inside: true },
  'lost-aws-reply': { most: 0.3, inside: true },
  'aborted-execution': { most: 0.3, inside: true },
  'straddled-read': { most: 1, inside: true },
  'lost-request': { most: 1 },
  'lost-reply': { most: 0.5 },
  'late-request': { most: 0.3 },
  'socket-drops': { most: 0.5 },
  'cloud-refuses': { most: 1 },
  'cloud-hangs': { most: 1 },
  'cloud-creates-late': { most: 1 },
  'cloud-never-deletes': { most: 1 },
  'cloud-lists-late': { most: 1 },
  'cloud-lacks-capacity': { most: 0.5 },
  'agent-dies': { most: 0.2 },
  'agent-cut-off': { most: 0.2 },
  'hook-fails': { most: 1 },
  'hook-hangs': { most: 0.5 },
};

/** Thrown where a fault strikes. Any other error in a handler is a bug. */
export class Injected extends Error {
  override name = 'Injected';
}

/** The faults around one controller. */
export class Faults {
  /** When one of those inside it last struck. */
  disturbedAt = -Infinity;
  #world;
  #insideUntil = 0;
  #active = new Map();

  constructor(world) {
    this.#world = world;
  }

  start(fault: string, chance: number, duration: number) {
    const until = this.#world.clock.now + duration;
    this.#active.set(fault, { chance, until });
    if (FAULTS[fault].inside) this.#insideUntil = Math.max(this.#insideUntil, until);
  }

  get areQuietInside() {
    return this.#insideUntil < this.#world.clock.now;
  }

  /** Makes those outside the controller last until `stop`, and ends the others. */
  keepOnlyOutside() {
    this.#insideUntil = 0;
    for (const [fault, window] of this.#active) {
      window.until = FAULTS[fault].inside || window.until < this.#world.clock.now ? 0 : Infinity;
    }
  }

  stop() {
    this.#active.clear();
  }

  strikes(fault: string) {
    const window = this.#active.get(fault);
    const { clock, dice, tally } = this.#world;
    if (!window || window.until < clock.now || !dice.chance(window.chance)) return false;
    if (FAULTS[fault].inside) this.disturbedAt = clock.now;
    tally.count(fault);
    this.#world.detail(fault);
    return true;
  }
}
