import type { VNode } from 'preact';
import { tally, worstFirst } from '../../shared/contract/health/health.ts';
import type { Unit } from '../../shared/contract/health/inventory.ts';
import { counted } from '../../shared/contract/text/words.ts';
import { connectionsOf } from '../data/offers.ts';
import { Glyph, Status } from '../parts/status.tsx';
import { hrefWithDetail } from '../place.ts';
import { COMPACT, FULL } from './layout.ts';
import type { Node } from './shape.ts';

const CHIPS = 3;

interface Props {
  node: Node;
  at: { x: number; y: number };
  compact: boolean;
  selected: boolean;
  faded: boolean;
}

const KINDS = { saas: 'SAAS', offer: 'offer' };

export function Box({ node, at, compact, selected, faded }: Props): VNode {
  const { kind, id, health } = node;
  const { width, height } = compact ? COMPACT : FULL;
  const name = (
    <a
      class="name"
      href={hrefWithDetail(node)}
      aria-label={`${kind} ${id}, ${health.label}`}
      title={[id, health.label, health.message].filter(Boolean).join(': ')}
      draggable={false}
    >
      {id}
    </a>
  );
  return (
    <li
      class={['box', kind, health.tone, compact && 'compact', selected && 'selected', faded && 'faded']
        .filter(Boolean)
        .join(' ')}
      style={{ left: `${at.x}px`, top: `${at.y}px`, width: `${width}px`, height: `${height}px` }}
    >
      {compact ? (
        <>
          <Glyph tone={health.tone} />
          {name}
          {kind === 'application' ? (
            <UnitCount units={node.units} />
          ) : (
            <span class="muted">{KINDS[kind]}</span>
          )}
        </>
      ) : (
        <>
          {name}
          <p class="line">
            <Status health={health} />
            <span class="muted">
              {kind === 'application' ? counted(node.units.length, 'unit') : KINDS[kind]}
            </span>
          </p>
          <Foot node={node} />
        </>
      )}
    </li>
  );
}

/** With no room for each unit, it counts those of the worst status, unless all are well. */
function UnitCount({ units }: { units: Unit[] }): VNode {
  const [worst] = tally(units);
  if (!worst || worst.health.tone === 'ok') return <span class="muted">{units.length}</span>;
  const label = `${worst.count} of ${counted(units.length, 'unit')} ${worst.health.label}`;
  return (
    <span class="muted count" role="img" aria-label={label}>
      <Glyph tone={worst.health.tone} />
      {worst.count}/{units.length}
    </span>
  );
}

function Foot({ node }: { node: Node }): VNode {
  if (node.kind === 'application') return <Chips units={node.units} />;
  return <p class="foot">{node.kind === 'saas' ? node.status.url : connectionsOf(node)}</p>;
}

/**
 * A link for each of the worst units. They are out of the tab order, which they would swamp; the panel lists
 * the same units.
 */
function Chips({ units }: { units: Unit[] }): VNode {
  const shown = worstFirst(units).slice(0, units.length > CHIPS ? CHIPS - 1 : CHIPS);
  return (
    <p class="foot chips">
      {shown.map((unit) => {
        const label = `unit ${unit.id}, ${unit.health.label}`;
        return (
          <a
            key={unit.id}
            href={hrefWithDetail(unit)}
            tabIndex={-1}
            aria-label={label}
            title={label}
            draggable={false}
          >
            <Glyph tone={unit.health.tone} />
            {unit.id.slice(unit.application.length)}
          </a>
        );
      })}
      {units.length > shown.length && `+${units.length - shown.length}`}
    </p>
  );
}
