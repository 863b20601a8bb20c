import type { HookWrites, RelationData } from '../../shared/contract/api/schemas/hook.ts';
import { formatBytes, LIMITS } from '../../shared/contract/limits.ts';
import { jsonBytes } from '../../shared/contract/text/exact-json.ts';

type BagWrite = HookWrites['bags'][number];
export type BagAddress = Omit<BagWrite, 'data'>;

/** What a hook commits if it succeeds. A write past a limit is refused here, where the charm can see why. */
export class PendingWrites {
  #writes: HookWrites = { bags: [] };

  all(): HookWrites {
    return this.#writes;
  }

  bag(address: BagAddress): RelationData | undefined {
    return this.#writes.bags.find((bag) => isAt(bag, address))?.data;
  }

  /** Without data, the bag is left as it was before the hook. */
  setBag(address: BagAddress, data: RelationData | undefined): void {
    const bags = this.#writes.bags.filter((bag) => !isAt(bag, address));
    if (data) {
      checkSize("this relation's data", data, LIMITS.bagBytes);
      bags.push({ ...address, data });
    }
    if (bags.length > LIMITS.bagsPerHook) {
      throw new Error(`one hook changes at most ${LIMITS.bagsPerHook} sets of relation data`);
    }
    this.change({ bags });
  }

  change(changes: Partial<HookWrites>): void {
    const writes = { ...this.#writes, ...changes };
    checkSize("this hook's writes", writes, LIMITS.hookWriteBytes);
    this.#writes = writes;
  }
}

function isAt(bag: BagAddress, address: BagAddress): boolean {
  return bag.relationId === address.relationId && bag.owner === address.owner;
}

export function checkSize(what: string, value: unknown, limit: number): void {
  const size = jsonBytes(value);
  if (size > limit)
    throw new Error(`${what} would be ${formatBytes(size)}, over the limit of ${formatBytes(limit)}`);
}
