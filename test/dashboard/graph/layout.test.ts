import { expect, test } from 'vitest';
import { FULL, layOut } from '../../../dashboard/graph/layout.ts';
import { keyOf, shapeOf } from '../../../dashboard/graph/shape.ts';
import { takeInventory } from '../../../shared/contract/health/inventory.ts';
import { application, statusOf } from '../../support/status-document.ts';

let relations = 0;
const relation = (requirer, provider, more = {}) => ({
  id: relations++,
  requirer: `${requirer}:a`,
  provider: `${provider}:b`,
  interface: 'sql',
  type: 'regular',
  life: 'alive',
  ...more,
});
const inventory = (parts) => takeInventory(statusOf(parts));

test('cycles, peers, parallel relations, consumers and any valid name are laid out', () => {
  const { nodes, edges } = shapeOf(
    inventory({
      applications: { constructor: application('active'), db: application('active') },
      offers: { db: { application: 'db', 'active-connected-count': 1 } },
      relations: [
        relation('constructor', 'db'),
        relation('constructor', 'db', { life: 'dying' }),
        relation('db', 'constructor'),
        relation('db', 'db', { type: 'peer' }),
        relation('remote-1f', 'db'),
      ],
    }),
  );
  expect(edges.map(({ from, to, label, trouble }) => [from, to, label, trouble?.label])).toEqual([
    ['constructor', 'db', '2 relations', 'removing'],
    ['db', 'constructor', 'sql', undefined],
    ['offer:db', 'db', '', undefined],
  ]);
  const links = edges.map(({ from, to }) => [from, to]);
  const { boxes, lines } = layOut(nodes.map(keyOf), links, FULL);
  expect(new Set([...boxes.values()].map(({ x, y }) => `${x} ${y}`)).size).toBe(3);
  expect([...lines.values()].filter(({ path }) => /^M[-\d .CH]+$/.test(path))).toHaveLength(3);
});
