import type { Blocker, BlockerTree, Entity, RootCauses } from '../../contract/api/schemas/removal.ts';
import { groupBy } from '../../contract/lists.ts';
import { jsonBytes } from '../../contract/text/exact-json.ts';
import { compareNames } from '../../contract/text/order.ts';
import type { Observation } from '../../records/state/state.ts';
import { WaitGraph, type WaitNode } from './wait-graph.ts';

/** Blockers' reasons, most urgent first: faults come before hooks that are merely slow. */
const URGENCY = [
  'hook-failed',
  'agent-failed',
  'agent-lost',
  'cloud-error',
  'remote-error',
  'task-running',
  'hook-running',
  'cloud-deleting',
  'remote-pending',
  'hooks-pending',
  'waiting',
];
const CAUSES_PER_NODE = 50;
const MOST_BLOCKERS = 500;
/** A failed hook brings its output, so the size is bounded as well as the count. */
const MOST_BYTES = 1_000_000;

/** What removals wait for. `why`, `status` and every waiting command answer from here, so they agree. */
export class Blockers {
  readonly #graph: WaitGraph;
  readonly #urgencies = new Map<WaitNode, number>();

  constructor(seen: Observation) {
    this.#graph = new WaitGraph(seen);
  }

  /** A tree for each of `entities` that is held up or, without `entities`, for each removal that no other waits for. */
  trees(entities?: Entity[]): { trees: BlockerTree[]; omitted: number } {
    const budget = new Budget();
    const shown = new Set<WaitNode>();
    const grow = (nodes: WaitNode[], most: number): { trees: BlockerTree[]; omitted: number } => {
      const trees: BlockerTree[] = [];
      let omitted = 0;
      // What several entities wait for is shown once, under the first. The others name it in their message.
      for (const node of this.#mostUrgentFirst(nodes)) {
        if (shown.has(node)) continue;
        if (trees.length >= most || !budget.admits(node.blocker)) {
          omitted++;
          continue;
        }
        shown.add(node);
        const below = grow(node.waitsFor, CAUSES_PER_NODE);
        trees.push({ ...node.blocker, causes: below.trees, omitted: below.omitted || undefined });
      }
      return { trees, omitted };
    };
    return grow(this.#graph.roots(entities), MOST_BLOCKERS);
  }

  rootCauses(entities?: Entity[]): RootCauses {
    const reached = new Set(this.#graph.roots(entities));
    for (const node of reached) for (const next of node.waitsFor) reached.add(next);
    const saas = [...reached].flatMap(({ blocker: { entity } }) => (entity.kind === 'saas' ? entity.id : []));
    const causes = [...reached].filter(
      ({ blocker, echoes }) => blocker.reason !== 'waiting' && !(echoes && saas.includes(echoes)),
    );
    const budget = new Budget();
    const blockers = this.#mostUrgentFirst(causes)
      .map(({ blocker }) => blocker)
      .filter((blocker) => budget.admits(blocker));
    return { blockers, omitted: causes.length - blockers.length };
  }

  /** Ties keep the kinds in the order given, so that a unit appears under its application and not its machine. */
  #mostUrgentFirst(nodes: WaitNode[]): WaitNode[] {
    return [...groupBy(nodes, ({ blocker }) => blocker.entity.kind).values()]
      .flatMap((ofKind) =>
        ofKind.sort((left, right) => compareNames(left.blocker.entity.id, right.blocker.entity.id)),
      )
      .sort((left, right) => this.#urgency(left) - this.#urgency(right));
  }

  #urgency(node: WaitNode): number {
    const urgency =
      this.#urgencies.get(node) ??
      node.waitsFor.reduce(
        (most, next) => Math.min(most, this.#urgency(next)),
        URGENCY.indexOf(node.blocker.reason),
      );
    this.#urgencies.set(node, urgency);
    return urgency;
  }
}

class Budget {
  #count = 0;
  #bytes = 0;

  admits(blocker: Blocker): boolean {
    if (this.#count >= MOST_BLOCKERS || this.#bytes >= MOST_BYTES) return false;
    this.#count++;
    this.#bytes += jsonBytes(blocker);
    return true;
  }
}
