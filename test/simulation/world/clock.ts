export const START = Date.UTC(2030, 0, 1);

/** An invocation, an execution, an agent or a user's command. Once it has ended, none of its timers fires. */
export class Process {
  ended = false;
  /** Only of an invocation: when it times out, and how to end it as a crash does. */
  deadline = Infinity;
  crash = undefined;
  /** The keys that it has read from the table. */
  reads = [];
}

/**
 * Virtual time. It fires one timer, and lets every promise that follows from it settle before the next. So all that
 * runs between two timers belongs to one process, and nothing but the timers decides the order.
 */
export class Clock {
  now = START;
  /** Owns what outlives its cause, such as an event on its way. */
  readonly outside = new Process();
  current = this.outside;
  /** The next to fire is last. */
  #timers = [];
  #outcome;

  after(delay: number, fire: () => void, owner = this.current) {
    const timer = { time: this.now + delay, fire, owner };
    let place = 0;
    for (let end = this.#timers.length; place < end; ) {
      const middle = (place + end) >>> 1;
      if (this.#timers[middle].time > timer.time) place = middle + 1;
      else end = middle;
    }
    this.#timers.splice(place, 0, timer);
    return timer;
  }

  cancel(timer) {
    const place = this.#timers.indexOf(timer);
    if (place >= 0) this.#timers.splice(place, 1);
  }

  sleep(delay: number) {
    return new Promise((resolve) => this.after(delay, resolve));
  }

  /** A body that throws ends the whole run. */
  spawn(body: () => Promise<unknown>, delay = 0, process = new Process()) {
    this.after(delay, () => body().catch((error) => this.stop(error)), process);
    return process;
  }

  /** The first call stands. */
  stop(error = undefined) {
    this.#outcome ??= { error };
  }

  /** Gives what stopped it, if that was not the end of `main`. */
  run(main: () => Promise<void>) {
    this.spawn(() => main().then(() => this.stop()));
    return new Promise((resolve) => {
      const settled = Promise.resolve();
      // A tick that is asked for by a promise's callback runs only when no such callback is left.
      const askForTick = () => process.nextTick(fireNext);
      const fireNext = () => {
        if (this.#outcome) return resolve(this.#outcome.error);
        const { time, fire, owner } = this.#timers.pop();
        this.now = time;
        this.current = owner;
        if (!owner.ended) fire();
        settled.then(askForTick);
      };
      fireNext();
    });
  }
}

/** Lets a loop rest until another loop of its process has news. */
export class Bell {
  #clock: Clock;
  #waiting = new Set();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  ring() {
    for (const wake of this.#waiting) wake();
  }

  until(condition: () => unknown, timeout = undefined) {
    return new Promise((resolve) => {
      const end = () => {
        this.#waiting.delete(wake);
        if (timer) this.#clock.cancel(timer);
        resolve();
      };
      const wake = () => condition() && end();
      const timer = timeout === undefined ? undefined : this.#clock.after(timeout, end);
      this.#waiting.add(wake);
      wake();
    });
  }
}
