import type { Point } from '@dagrejs/dagre';
import type { VNode } from 'preact';
import { cut } from '../../shared/contract/text/cut.ts';
import type { Layout, Line } from './layout.ts';
import type { Edge } from './shape.ts';

const LABEL = { characters: 14, width: 100, height: 15 };

type Drawn = Edge & Line & { key: string; lit: boolean };

interface Props {
  edges: Edge[];
  layout: Layout;
  selected: string | undefined;
  /** Labels only the lines that are in trouble. */
  compact: boolean;
}

/** Hidden from screen readers, which get the same relations from the panel. */
export function Lines({ edges, layout, selected, compact }: Props): VNode {
  const drawn = edges
    .flatMap((edge): Drawn[] => {
      const key = `${edge.from} ${edge.to}`;
      const line = layout.lines.get(key);
      return line ? [{ ...edge, ...line, key, lit: edge.from === selected || edge.to === selected }] : [];
    })
    .sort((left, right) => weight(left) - weight(right));
  const labelled = drawn.filter(({ trouble, label }) => trouble || (label && !compact));
  return (
    <svg class="lines" width={layout.width} height={layout.height} aria-hidden="true">
      <marker
        id="arrow"
        viewBox="0 0 8 8"
        refX="8"
        refY="4"
        markerWidth="7"
        markerHeight="7"
        markerUnits="userSpaceOnUse"
        orient="auto"
      >
        <path d="M0 0 8 4 0 8Z" />
      </marker>
      {drawn.map(({ key, path, kind, trouble, lit }) => (
        <path
          key={key}
          d={path}
          class={`edge ${kind} ${trouble ? `troubled ${trouble.tone}` : ''} ${lit ? 'lit' : ''}`}
        />
      ))}
      {placeLabels(labelled.toReversed()).map(({ key, x, y, label, trouble }) => (
        <text key={key} x={x} y={y} class={trouble && `troubled ${trouble.tone}`}>
          {trouble?.label ?? cut(label, LABEL.characters, '…')}
          <title>{label}</title>
        </text>
      ))}
    </svg>
  );
}

/** A line with more weight is drawn on top, and labelled first. */
function weight({ trouble, lit }: Drawn): number {
  return (trouble ? 2 : 0) + Number(lit);
}

/** Leaves out a label that finds no free spot. */
function placeLabels(lines: Drawn[]): (Drawn & Point)[] {
  const placed: (Drawn & Point)[] = [];
  const isFree = ({ x, y }: Point): boolean =>
    placed.every((other) => Math.abs(other.x - x) > LABEL.width || Math.abs(other.y - y) > LABEL.height);
  for (const line of lines) {
    const spot = line.spots.find(isFree);
    if (spot) placed.push({ ...line, ...spot });
  }
  return placed;
}
