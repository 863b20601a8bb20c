import type { VNode } from 'preact';
import { useContext, useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Inventory } from '../../shared/contract/health/inventory.ts';
import { isDestroying } from '../../shared/contract/health/model-health.ts';
import { Session } from '../data/session.ts';
import { Empty, matches, Search } from '../parts/layout.tsx';
import type { Place } from '../place.ts';
import { Box } from './box.tsx';
import { COMPACT, FULL, layOut } from './layout.ts';
import { Lines } from './lines.tsx';
import { keyOf, shapeOf } from './shape.ts';
import { Viewport } from './viewport.tsx';

/** More full boxes than this seldom fit a window. */
const MOST_FULL_BOXES = 16;

export function Graph({ inventory, place }: { inventory: Inventory; place: Place }): VNode {
  const model = `${useContext(Session).controller}:${inventory.status.model.name}`;
  const [search, setSearch] = useState('');
  const [wantsCompact, setCompact] = useState<boolean>();
  const { nodes, edges } = shapeOf(inventory);
  const compact = wantsCompact ?? nodes.length > MOST_FULL_BOXES;
  const keys = nodes.map(keyOf);
  const links = edges.map(({ from, to }): [string, string] => [from, to]);
  // The layout depends only on the nodes and edges, so a change of status moves no box.
  const layout = useMemo(
    () => layOut(keys, links, compact ? COMPACT : FULL),
    [JSON.stringify([keys, links]), compact],
  );
  const selected = keys.find((key) => key === selectedKey(place));
  const list = useRef<HTMLUListElement>(null);
  useEffect(() => {
    const found = search ? list.current?.querySelector('.box:not(.faded)') : undefined;
    found?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [search, compact]);
  useEffect(() => {
    list.current?.querySelector('.selected')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [selected, compact]);

  if (nodes.length === 0) {
    return (
      <section class="pane" aria-label="Graph">
        <Empty title="No applications">
          {!isDestroying(inventory) && `"wisp deploy CHARM -m ${model}" adds one.`}
        </Empty>
      </section>
    );
  }
  const inReadingOrder = nodes
    .map((node) => ({ node, key: keyOf(node), at: layout.boxes.get(keyOf(node)) ?? { x: 0, y: 0 } }))
    .sort((left, right) => left.at.x - right.at.x || left.at.y - right.at.y);
  const tools = (
    <>
      <Search label="Find an application" value={search} onChange={setSearch} />
      <button type="button" aria-pressed={compact} onClick={() => setCompact(!compact)}>
        Compact
      </button>
    </>
  );
  return (
    <Viewport width={layout.width} height={layout.height} tools={tools}>
      <Lines edges={edges} layout={layout} selected={selected} compact={compact} />
      <ul ref={list}>
        {inReadingOrder.map(({ node, key, at }) => (
          <Box
            key={key}
            node={node}
            at={at}
            compact={compact}
            selected={key === selected}
            faded={!matches(search, node.id)}
          />
        ))}
      </ul>
    </Viewport>
  );
}

function selectedKey({ kind = '', id = '' }: Place): string | undefined {
  if (kind === 'unit') return id.split('/')[0];
  return ['application', 'saas', 'offer'].includes(kind) ? keyOf({ kind, id }) : undefined;
}
