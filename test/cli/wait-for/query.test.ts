import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UsageError } from '../../../cli/errors.ts';
import { parseQuery } from '../../../cli/wait-for/query.ts';
import { describeModel, findScope } from '../../../cli/wait-for/scopes.ts';
import { forAll, readsOrRefuses } from '../../support/properties.ts';

const info = (current, more = {}) => ({ current, ...more });
const unit = (workload, more = {}) => ({
  'workload-status': info(workload, { message: 'a-b' }),
  'juju-status': info('idle'),
  ...more,
});
const model = describeModel(
  {
    model: { name: 'demo', 'model-status': info('available') },
    machines: { 0: { 'juju-status': info('started'), 'machine-status': info('running') } },
    applications: {
      db: {
        'application-status': info('active'),
        units: { 'db/0': unit('active', { machine: '0', subordinates: { 'log/0': unit('blocked') } }) },
      },
      log: { 'application-status': info('blocked'), 'subordinate-to': ['db'] },
      empty: { 'application-status': info('unknown'), life: 'dying' },
    },
  },
  { 'hook-timeout': '5m' },
);

test.each([
  ['model', 'demo', 'life=="alive" && status=="available" && len(units) == 2', true],
  ['model', 'demo', 'forEach(applications, app => app.status == "active")', false],
  [
    'model',
    'demo',
    'forEach(units, u => u.agent-status=="idle" && forEach(u.machines, m => m.id == "0"))',
    true,
  ],
  ['model', 'demo', 'config["hook-timeout"] == "5m" && !config["constructor"]', true],
  ['application', 'log', 'subordinate && forEach(units, unit => startsWith(unit.name, name))', true],
  ['application', 'empty', 'forEach(units, unit => true)', false],
  ['application', 'empty', '(life == "dying" || exposed) && len(machines) < 1', true],
  ['unit', 'log/0', `principal == "db/0" && machine-id == "0" && endsWith(workload-message, '-b')`, true],
  ['machine', '0', 'instance-status != "running"', false],
])('of %s %s, %s is %s', (kind, name, text, expected) => {
  expect(parseQuery(text, kind).holds(findScope(model, kind, name))).toBe(expected);
});

test.each([
  ['true || staus == "x"', `"staus" is not one of the model's fields`],
  ['forEach(units, unit => unit.status == "active")', `"status" is not one of the unit's fields`],
  ['name.constructor.constructor("return 1")()', 'the only functions are'],
  ['forEach(units)', 'expected forEach(LIST, NAME => CONDITION)'],
  ['life = "alive"', 'invalid query'],
  ['life name', 'expected one condition'],
  ['', 'expected one condition'],
])('%j is refused before any waiting', (text, message) => {
  expect(() => parseQuery(text, 'model')).toThrow(message);
});

test('any condition means what it does in JavaScript, with the same precedence', () => {
  const number = fc.oneof(fc.nat(3).map(String), fc.constant('len(units)'));
  const comparison = fc.tuple(number, fc.constantFrom('==', '!=', '<', '<=', '>', '>='), number);
  const { condition } = fc.letrec((tie) => ({
    condition: fc.oneof(
      { maxDepth: 3 },
      comparison.map((words) => words.join(' ')),
      tie('condition').map((inner) => `!(${inner})`),
      fc
        .tuple(tie('condition'), fc.constantFrom('&&', '||'), tie('condition'))
        .map((words) => words.join(' ')),
    ),
  }));
  forAll(condition, (text) => {
    const expected = new Function('len', 'units', `return ${text}`)((list) => list.length, model.units);
    expect(parseQuery(text, 'model').holds(model)).toBe(expected);
  });
});

test('any text is refused before the wait, or gives an answer', () => {
  const examples = [
    'forEach(units, u => u.agent-status=="idle" && len(u.machines) > 0)',
    `!(config["hook-timeout"] == '5m') || startsWith(name, config)`,
  ];
  readsOrRefuses(
    (text) => parseQuery(text, 'model'),
    UsageError,
    examples,
    (query) => {
      expect(query.holds(model)).toBeTypeOf('boolean');
    },
  );
});

test('a query that is nested too deeply is refused as that', () => {
  expect(() => parseQuery('['.repeat(20_000), 'model')).toThrow('it is nested too deeply');
});
