import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UsageError } from '../../../cli/errors.ts';
import {
  formatTarget,
  isThisHost,
  listenAddress,
  sshArguments,
  sshTarget,
} from '../../../cli/host/target.ts';
import { forAll, readsOrRefuses } from '../../support/properties.ts';

test.each([
  ['box', '-- box'],
  ['me@box.example:2222', '-l me -p 2222 -- box.example'],
  ['me@corp.example@box', '-l me@corp.example -- box'],
  ['::1', '-- ::1'],
  ['me@[::1]:22', '-l me -p 22 -- ::1'],
])('%s is given to ssh as %s', (text, words) => {
  expect(sshArguments(sshTarget(text)).join(' ')).toBe(words);
  expect(formatTarget(sshTarget(text))).toBe(text);
});

test.each([
  '',
  '-v',
  '-v@box',
  '@box',
  'me@',
  'two words',
  'a$b',
  'box\n',
  'box:',
  'box:0',
  'box:ssh',
  '[box]',
  'a:b:c',
])('%j is refused', (text) => expect(() => sshTarget(text)).toThrow(/not a valid|whole number/));

test('only loopback with no user or port goes without SSH', () => {
  const targets = ['localhost', '127.0.0.1', 'me@localhost', '127.0.0.1:22', 'box'];
  expect(targets.filter((text) => isThisHost(sshTarget(text)))).toEqual(['localhost', '127.0.0.1']);
});

test('an address to listen on is one that others can connect to', () => {
  expect(listenAddress('127.0.0.9:8443')).toEqual({ host: '127.0.0.9', port: 8443 });
  for (const any of ['0.0.0.0', '::', '[::]:8443', '0x0', '::ffff:0.0.0.0'])
    expect(() => listenAddress(any)).toThrow('cannot connect');
  for (const slip of ['127.1', '127.0.0.0.1']) expect(() => listenAddress(slip)).toThrow('not a valid host');
});

test('any target that is written is read back', () => {
  const parts = {
    user: fc.stringMatching(/^\w[\w.@-]{0,8}$/),
    host: fc.oneof(fc.ipV4(), fc.ipV6(), fc.stringMatching(/^\w[\w.-]{0,12}$/)),
    port: fc.integer({ min: 1, max: 65_535 }),
  };
  forAll(fc.record(parts, { requiredKeys: ['host'] }), (target) => {
    expect(sshTarget(formatTarget(target))).toEqual(target);
  });
});

test('any text is refused, or is a target with no option or shell syntax in it', () => {
  readsOrRefuses(
    sshTarget,
    UsageError,
    ['box', 'me@box.example:2222', 'me@[::1]:22'],
    ({ user = 'me', host }) => {
      for (const word of [user, host]) expect(word).toMatch(/^[\w:][\w.:@-]*$/);
    },
  );
});

test('any address to listen on makes a URL that names one host', () => {
  const examples = ['box.example:8443', '127.0.0.9', '[::1]:8443', '0x0', '::ffff:0.0.0.0'];
  readsOrRefuses(listenAddress, UsageError, examples, ({ host, port = 1 }) => {
    const { hostname } = new URL(`https://${formatTarget({ host, port })}`);
    expect(['0.0.0.0', '[::]', '[::ffff:0:0]']).not.toContain(hostname);
  });
});
