import { Graph, graphlib, layout, type Point } from '@dagrejs/dagre';

interface Size {
  width: number;
  height: number;
}

/** The size of a box, and the space between rows and between columns. */
export interface Spacing extends Size {
  rowGap: number;
  columnGap: number;
}

export const FULL: Spacing = { width: 200, height: 92, rowGap: 24, columnGap: 124 };
export const COMPACT: Spacing = { width: 172, height: 30, rowGap: 8, columnGap: 56 };

/** Wider than tall, as a window is. */
const ASPECT = 1.3;
const GROUP_GAP = 24;

export interface Line {
  /** For SVG. */
  path: string;
  /** Where its label could go, best first. */
  spots: Point[];
}

export interface Layout extends Size {
  /** Top left corners. */
  boxes: Map<string, Point>;
  /** By `FROM TO`. */
  lines: Map<string, Line>;
}

type Link = [from: string, to: string];

/** Dagre would stack unrelated groups in one tall column, so it lays each out alone, and they fill rows. */
export function layOut(keys: string[], links: Link[], spacing: Spacing): Layout {
  const whole = new Graph().setNodes(keys);
  for (const [from, to] of links) whole.setEdge(from, to);
  const groups = graphlib.alg
    .components(whole)
    .map((members) =>
      layOutGroup(
        members,
        links.filter(([from]) => members.includes(from)),
        spacing,
      ),
    )
    .sort((left, right) => right.height - left.height || right.width - left.width);
  const area = groups.reduce((sum, { width, height }) => sum + (width + GROUP_GAP) * (height + GROUP_GAP), 0);
  const rowWidth = Math.max(Math.sqrt(area * ASPECT), ...groups.map(({ width }) => width));

  const result: Layout = { width: 0, height: 0, boxes: new Map(), lines: new Map() };
  let corner = { x: 0, y: 0 };
  for (const { graph, width, height } of groups) {
    if (corner.x + width > rowWidth) corner = { x: 0, y: result.height + GROUP_GAP };
    copyInto(result, graph, corner, spacing);
    result.width = Math.max(result.width, corner.x + width);
    result.height = Math.max(result.height, corner.y + height);
    corner = { x: corner.x + width + GROUP_GAP, y: corner.y };
  }
  return result;
}

function layOutGroup(keys: string[], links: Link[], spacing: Spacing): Size & { graph: Graph } {
  const { width, height, rowGap, columnGap } = spacing;
  const graph = new Graph().setGraph({
    rankdir: 'LR',
    nodesep: rowGap,
    ranksep: columnGap,
    edgesep: rowGap / 2,
  });
  for (const key of keys) graph.setNode(key, { width, height });
  for (const [from, to] of links) graph.setEdge(from, to, {});
  layout(graph);
  return { graph, width: graph.graph().width, height: graph.graph().height };
}

function copyInto({ boxes, lines }: Layout, graph: Graph, corner: Point, box: Size): void {
  const moved = ({ x, y }: Point): Point => ({ x: x + corner.x, y: y + corner.y });
  for (const key of graph.nodes()) {
    const { x, y } = moved(graph.node(key));
    boxes.set(key, { x: x - box.width / 2, y: y - box.height / 2 });
  }
  for (const edge of graph.edges()) {
    // Between an edge's ends, dagre's points alternate: one in a gap between columns, and then one in a column.
    const bends: Point[] = graph.edge(edge).points.slice(1, -1);
    const passes = bends.filter((_, index) => index % 2 === 1).map(moved);
    const line = route(moved(graph.node(edge.v)), passes, moved(graph.node(edge.w)), box);
    lines.set(`${edge.v} ${edge.w}`, line);
  }
}

/** Runs level through each column that it passes and curves in the gaps, so it crosses no box. */
function route(from: Point, passes: Point[], to: Point, box: Size): Line {
  const half = (Math.sign(to.x - from.x) * box.width) / 2;
  let at = { x: from.x + half, y: from.y };
  let path = `M${at.x} ${at.y}`;
  const spots = [...passes];
  for (const stop of [...passes, to]) {
    const end = { x: stop.x - half, y: stop.y };
    const turn = (at.x + end.x) / 2;
    path += `C${turn} ${at.y} ${turn} ${end.y} ${end.x} ${end.y}`;
    spots.push(...[0.5, 0.62, 0.38].map((part) => along(at, end, part)));
    at = { x: stop.x + half, y: stop.y };
    if (stop !== to) path += `H${at.x}`;
  }
  return { path, spots };
}

/** The point at `t`, from 0 to 1, of a Bézier curve that `route` draws. */
function along(start: Point, end: Point, t: number): Point {
  return {
    x: start.x + (end.x - start.x) * (1.5 * t * (1 - t) + t ** 3),
    y: start.y + (end.y - start.y) * (3 * t ** 2 - 2 * t ** 3),
  };
}
