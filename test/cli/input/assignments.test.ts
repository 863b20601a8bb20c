import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { checkCharmConfig } from '../../../cli/charm/config.ts';
import { UsageError } from '../../../cli/errors.ts';
import { parsePair, readAssignments, withFileValues } from '../../../cli/input/assignments.ts';
import { readsOrRefuses } from '../../support/properties.ts';

const directory = mkdtempSync(join(tmpdir(), 'wisp-input-'));
afterAll(() => rmSync(directory, { recursive: true }));

function file(content) {
  writeFileSync(join(directory, 'c.yaml'), content);
  return join(directory, 'c.yaml');
}

describe('application config', () => {
  const options = { version: { type: 'string' }, port: { type: 'int' }, tls: { type: 'boolean' } };
  const read = async (...values) =>
    checkCharmConfig(options, await withFileValues(await readAssignments(values, 'db')));

  it.each([
    ['plain lines', 'version: 1.30\ntls: yes\nport:\n'],
    ["Juju's form", 'web:\n  other: 1\ndb:\n  version: 1.30\n  tls: yes\n  port: ~\n'],
    ['a Windows file', '\ufeff---\r\nversion: 1.30\r\ntls: yes\r\nport:\r\n'],
    ['merge keys', 'base: &b {version: 1.30, port: null}\ndb: {<<: *b, tls: yes}\n'],
    [
      'what config prints',
      'application: db\nsettings:\n  version: {value: "1.30", source: user}\n  tls: {value: yes, source: user}\n  port: {value: 80, source: default}\n',
    ],
  ])('is read from %s', async (_, content) => {
    expect(await read(file(content))).toEqual({ set: { version: '1.30', tls: 'yes' }, reset: ['port'] });
  });

  it.each([
    ['db:\n  tls: on\n  port: many\n', 'c.yaml, line 3: option "port" expected int, got "many"'],
    ['tls: on\nprot: 1\n', 'c.yaml, line 2: unknown option "prot"'],
    ['version: [1, 2]\n', 'c.yaml, line 1: option "version" takes one value'],
    ['web:\n  port: 1\n', 'there are no settings for "db", only for web'],
    ['- port\n', 'expected a mapping'],
    ['port: 1\n__proto__: x\n', 'line 2: unknown option "__proto__"'],
  ])('refuses %j and names the place', async (content, message) => {
    await expect(read(file(content))).rejects.toThrow(message);
  });

  it.each([
    ['0644', '420'],
    ['1_000', '1000'],
    ['"0644"', '0644'],
  ])("reads a number option of %s in a file as Juju's YAML does", async (written, port) => {
    const { set } = await read(file(`port: ${written}\nversion: 0644`));
    expect(set).toEqual({ port, version: '0644' });
  });

  it('lets a pair win over a file, wherever it stands', async () => {
    expect((await read('port=2', file('port: 1'), 'version=a=b')).set).toEqual({ port: '2', version: 'a=b' });
  });

  it('takes @path from a file only on the command line', async () => {
    expect((await read(`version=@${file('two\nlines\n')}`)).set).toEqual({ version: 'two\nlines\n' });
    expect((await read(file('version: "@home"'))).set).toEqual({ version: '@home' });
  });

  it('stops reading a file that has no end', async () => {
    await expect(read('/dev/zero')).rejects.toThrow('is larger than 4 MiB');
  });
});

it('any text is refused, or is a pair that splits at its first equals sign', () => {
  readsOrRefuses(parsePair, UsageError, ['a=b', 'key=x=y', 'a='], ({ key, value }, text) => {
    expect([key, `${key}=${value}`]).toEqual([text.split('=')[0], text]);
  });
});
