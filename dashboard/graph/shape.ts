// Which boxes and lines stand for a model.

import { type Health, worstFirst } from '../../shared/contract/health/health.ts';
import type { Application, Inventory, Offer, Saas } from '../../shared/contract/health/inventory.ts';
import { groupBy } from '../../shared/contract/lists.ts';

export type Node = Application | Saas | Offer;

/** From a requirer to its provider, or from an offer to its application. */
export interface Edge {
  from: string;
  to: string;
  kind: 'regular' | 'subordinate' | 'offer';
  label: string;
  /** Absent while all is well. */
  trouble?: Health | undefined;
}

/** Applications and SAAS share one namespace. An offer often has its application's name, so its key has a prefix. */
export function keyOf({ kind, id }: { kind: string; id: string }): string {
  return kind === 'offer' ? `offer:${id}` : id;
}

export function shapeOf({ applications, saas, offers, relations }: Inventory): {
  nodes: Node[];
  edges: Edge[];
} {
  const nodes = [...applications, ...saas, ...offers];
  const between = groupBy(relations, ({ requirer, provider }) => `${requirer} ${provider}`);
  const related = [...between.values()].flatMap((parallel): Edge[] => {
    const [worst] = worstFirst(parallel);
    if (!worst) return [];
    const { requirer, provider, status, health } = worst;
    return [
      {
        from: requirer,
        to: provider,
        kind: status.type === 'subordinate' ? 'subordinate' : 'regular',
        label: parallel.length > 1 ? `${parallel.length} relations` : status.interface,
        trouble: health.tone === 'ok' ? undefined : health,
      },
    ];
  });
  const offered = offers.map(
    (offer): Edge => ({ from: keyOf(offer), to: offer.status.application, kind: 'offer', label: '' }),
  );
  // Peers and the consumers of an offer have no line; the panel lists them.
  const keys = new Set(nodes.map(keyOf));
  const edges = [...related, ...offered].filter(
    ({ from, to }) => from !== to && keys.has(from) && keys.has(to),
  );
  return { nodes, edges };
}
