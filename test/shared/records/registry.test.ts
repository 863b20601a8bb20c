import { expect, test } from 'vitest';
import { CONTROLLER_COLLECTIONS, collectionOf, MODEL_COLLECTIONS } from '../../../shared/records/registry.ts';

const REGISTERED = { ...CONTROLLER_COLLECTIONS, ...MODEL_COLLECTIONS };

test('lists each collection that the source declares', () => {
  const sources = import.meta.glob('../../../shared/**/*.ts', {
    query: '?raw',
    import: 'default',
    eager: true,
  });
  const declared = Object.values(sources).flatMap((text) =>
    [...text.matchAll(/(\w*)\W*new \w*Collection\b/g)].map(([, name]) => name),
  );
  expect(declared.sort()).toEqual(Object.keys(REGISTERED).sort());
});

test("finds each collection's items in it, and in no other", () => {
  for (const [name, collection] of Object.entries(REGISTERED)) {
    const key = collection.key('a', 1);
    const containing = Object.keys(REGISTERED).filter((other) => REGISTERED[other].contains(key));
    expect([containing, collectionOf(key)]).toEqual([[name], name]);
  }
  expect(collectionOf({ pk: 'data#a', sk: 'unknown#1' })).toBeUndefined();
});
