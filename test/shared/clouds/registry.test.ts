import { expect, test } from 'vitest';
import { builtInClouds, PROVIDERS } from '../../../shared/clouds/registry.ts';

test('a controller has its built-in clouds, the default first', () => {
  expect(builtInClouds({ isLocal: true })).toEqual([
    { name: 'local', type: 'local' },
    { name: 'manual', type: 'manual' },
    { name: 'aws', type: 'ec2' },
  ]);
  expect(builtInClouds({ isLocal: false, region: 'eu-west-1' })).toEqual([
    { name: 'aws', type: 'ec2', region: 'eu-west-1', hasControllerRole: true },
    { name: 'manual', type: 'manual' },
  ]);
});

test("outside the clouds' folders, the controller never tests a cloud's type or reads a payload", () => {
  const sources = import.meta.glob(['../../../{shared/{features,loops,records},functions}/**/*.ts'], {
    query: '?raw',
    import: 'default',
    eager: true,
  });
  const type = `'(${Object.keys(PROVIDERS).join('|')})'`;
  const breach = new RegExp(
    `(\\btype|cloudType) [!=]== ${type}|switch \\(.*cloudType\\)|payload( as |\\??\\.)`,
  );
  expect(Object.keys(sources).length).toBeGreaterThan(100);
  expect(Object.keys(sources).filter((path) => breach.test(sources[path]))).toEqual([]);
});
