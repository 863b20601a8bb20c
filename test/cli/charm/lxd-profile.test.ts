import { expect, test } from 'vitest';
import { readLxdProfile } from '../../../cli/charm/lxd-profile.ts';
import { YamlFile } from '../../../shared/contract/text/yaml.ts';

const read = (text) => readLxdProfile(new YamlFile(Buffer.from(text), 'lxd-profile.yaml'));

test('reads every value as it was typed, also as Windows saves it', () => {
  const text =
    'name: any\nconfig:\n  security.nesting: true\n  user.version: 1.10\n  environment.EMPTY:\n  raw.lxc: |\n    a=1\n    b=2\ndevices:\n  tun: {type: unix-char, mode: 0660}\n';
  const profile = {
    description: '',
    config: {
      'security.nesting': 'true',
      'user.version': '1.10',
      'environment.EMPTY': '',
      'raw.lxc': 'a=1\nb=2\n',
    },
    devices: { tun: { type: 'unix-char', mode: '0660' } },
  };
  expect([read(text), read(`\uFEFF${text.replaceAll('\n', '\r\n')}`)]).toEqual([profile, profile]);
});

test.each(['', '# nothing\n', 'description: none\nconfig: {}\ndevices:\n'])('%j is no profile', (text) => {
  expect(read(text)).toBeUndefined();
});

test('names the line of a value that LXD could not take', () => {
  expect(() => read('config:\n  security:\n    nesting: true\n')).toThrow(
    /lxd-profile.yaml, line \d.*expected a single value/,
  );
});
