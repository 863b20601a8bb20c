import { setTimeout as sleep } from 'node:timers/promises';
import type * as z from 'zod';
import { Clash, ifUnfinished, type Lxd, nameIn, Unfinished } from '../../contract/lxd/api.ts';
import { listed } from '../../contract/text/words.ts';
import type { Tags } from './tags.ts';

/** What one call of the cloud works with. */
export interface Scope {
  lxd: Lxd;
  tags: Tags;
}

const PAUSE_MILLISECONDS = 200;

/** Repeats `step`, which reads afresh and gives undefined while more is to do, until the client is out of time. */
export async function converge<Result>(lxd: Lxd, step: () => Promise<Result | undefined>): Promise<Result> {
  for (;;) {
    const result = await step().catch((error: unknown) => {
      // A clash that has not passed is a fault for the user to see.
      if (error instanceof Clash && lxd.isOutOfTime) throw new Error(error.message);
      return ifUnfinished(error);
    });
    if (result !== undefined) return result;
    if (lxd.isOutOfTime) throw new Unfinished('LXD is still at work');
    await sleep(PAUSE_MILLISECONDS * (0.5 + Math.random()));
  }
}

/** Gives the object at `target`, which `make` creates if it is missing. The caller then checks whose it is. */
export function ensure<Value>(
  lxd: Lxd,
  target: string,
  schema: z.ZodType<Value>,
  make: () => Promise<void>,
): Promise<Value> {
  return converge(lxd, async () => {
    const found = await lxd.find(target, schema);
    if (found) return found;
    // LXD has many ways to say that another request made the object first.
    await make().catch(async (error: unknown) => {
      if (!(await lxd.find(target, schema))) throw error;
    });
    return lxd.find(target, schema);
  });
}

/** Names the objects of a `used_by` list, such as `instance web`. */
export function describeUsers(urls: string[]): string {
  return listed(urls.map((url) => `${/^\/1\.0\/(\w+?)s\//.exec(url)?.[1] ?? 'object'} ${nameIn(url)}`));
}
