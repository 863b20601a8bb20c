import { AGENT_RATE, type Allowance, spend } from '../shared/contract/values/log-allowance.ts';

/** A unit that has used up its allowance is silenced for this long, so that its lines come in few, whole batches. */
const SILENCE_MS = 10_000;

interface Silence {
  dropped: number;
  timer: NodeJS.Timeout;
}

/** Rate-limits each unit's log lines. */
export class LogThrottle {
  readonly #allowances = new Map<string | undefined, Allowance>();
  readonly #silenced = new Map<string | undefined, Silence>();
  readonly #tellDropped: (unit: string | undefined, lines: number) => void;

  constructor(tellDropped: (unit: string | undefined, lines: number) => void) {
    this.#tellDropped = tellDropped;
  }

  /** A silenced unit's lines are not measured, as they may come by the million. */
  admits(unit: string | undefined, measure: () => number): boolean {
    const silence = this.#silenced.get(unit);
    if (silence) {
      silence.dropped++;
      return false;
    }
    const left = spend(AGENT_RATE, this.#allowances.get(unit), measure(), performance.now());
    if (left) this.#allowances.set(unit, left);
    else
      this.#silenced.set(unit, {
        dropped: 1,
        timer: setTimeout(() => this.resume(unit), SILENCE_MS).unref(),
      });
    return left !== undefined;
  }

  resume(unit: string | undefined): void {
    const silence = this.#silenced.get(unit);
    if (!silence) return;
    clearTimeout(silence.timer);
    this.#silenced.delete(unit);
    this.#tellDropped(unit, silence.dropped);
  }
}
