// dependency-cruiser's own check for circles of folders misses those that pass through a nested folder.

import { groupBy } from '../../shared/contract/lists.ts';

export interface Import {
  from: string;
  to: string;
}

/** An import, as one between two entries of the deepest folder that holds both of its files. */
interface Crossing extends Import {
  example: Import;
}

/** Gives each circle among the files and folders that share a parent, as one import for each step round it. */
export function siblingCircles(imports: Import[]): Import[][] {
  const leaving = groupBy(imports.map(crossingOf), ({ from }) => from);
  const circles: Import[][] = [];
  const reported = new Set<string>();
  for (const start of leaving.keys()) {
    const circle = reported.has(start) ? undefined : shortestWayBack(leaving, start);
    if (!circle) continue;
    for (const { from } of circle) reported.add(from);
    circles.push(circle.map(({ example }) => example));
  }
  return circles;
}

function crossingOf(example: Import): Crossing {
  const [from, to] = [example.from.split('/'), example.to.split('/')];
  const depth = from.findIndex((part, index) => part !== to[index]) + 1 || from.length;
  return { from: from.slice(0, depth).join('/'), to: to.slice(0, depth).join('/'), example };
}

function shortestWayBack(leaving: Map<string, Crossing[]>, start: string): Crossing[] | undefined {
  const ways = new Map<string, Crossing[]>([[start, []]]);
  // A map's iterator also visits what is added on the way, which makes this a breadth-first search.
  for (const [entry, way] of ways) {
    for (const crossing of leaving.get(entry) ?? []) {
      if (crossing.to === start) return [...way, crossing];
      if (!ways.has(crossing.to)) ways.set(crossing.to, [...way, crossing]);
    }
  }
  return undefined;
}
