import { expect, test } from 'vitest';
import { parseExecArguments } from '../../../agent/juju/exec-arguments.ts';

const DISPATCH = 'JUJU_DISPATCH_PATH=hooks/tick';

test.each([
  [['db/0', 'is-leader; status-get'], { unit: 'db/0', command: 'is-leader; status-get' }],
  [['unit-log-agent-3', 'hostname', '-f'], { unit: 'log-agent/3', command: 'hostname -f' }],
  [['-u', 'db/0', DISPATCH, './dispatch'], { unit: 'db/0', command: `${DISPATCH} ./dispatch` }],
  [['-u', 'db/0', '--', 'juju-log', '-l', 'INFO', "it's up"], { command: `juju-log -l INFO 'it'\\''s up'` }],
  [['db/0', '-r', 'peers:4', '--remote-unit=db/1', 'x'], { relation: { id: 4, remoteUnit: 'db/1' } }],
  [['--no-context', '--', 'uptime', '-p'], { command: 'uptime -p' }],
])('%j is understood', (args, expected) => {
  expect(parseExecArguments(args, ['db/0', 'log-agent/3'])).toMatchObject(expected);
});

test('a lone unit need not be named', () => {
  for (const args of [['hostname -f'], ['-u', '', '--', 'hostname', '-f']])
    expect(parseExecArguments(args, ['db/0'])).toEqual({ unit: 'db/0', command: 'hostname -f' });
});

test.each([
  [['db/0'], 'no command was given'],
  [['uptime'], 'no unit was named; the machine has db/0'],
  [['db/7', 'uptime'], '"db/7" is not on this machine'],
  [['--no-context', 'db/0', 'uptime'], '--no-context takes no unit'],
  [['--remote-unit', 'db/1', 'db/0', 'uptime'], '-r takes a relation'],
  [['--operator', 'db/0', 'uptime'], "Unknown option '--operator'"],
])('%j is refused', (args, cause) => {
  expect(() => parseExecArguments(args, ['db/0', 'log-agent/3'])).toThrow(cause);
});
