import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, it } from 'vitest';
import { checkCharmConfig } from '../../cli/charm/config.ts';
import { modelChoice } from '../../cli/connection.ts';
import { UsageError } from '../../cli/errors.ts';
import { addResource } from '../../cli/flags/charm.ts';
import { parsePair, readAssignments, withFileValues } from '../../cli/input/assignments.ts';
import { namePattern, storageRequest, wholeNumber } from '../../cli/input/values.ts';
import { apiUrl, decodeInvitation, encodeInvitation } from '../../cli/registration.ts';
import { anyText, forAll, readsOrRefuses } from '../support/properties.ts';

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

it.each([
  ['data', { name: 'data' }],
  ['data=2', { name: 'data', count: 2 }],
  ['data=rootfs,3,1.5GiB', { name: 'data', count: 3, sizeMib: 1536 }],
  ['data=1.1G', { name: 'data', sizeMib: 1127 }],
  ['data=1073740750258176M', { name: 'data', sizeMib: 999_999 * 1024 ** 3 }],
  ['data=100M', { name: 'data', sizeMib: 100 }],
])('reads the storage directive %s', (text, request) => {
  expect(storageRequest(text)).toEqual(request);
});

it.each(['data=', 'data=ebs,1G', 'data=1,2', 'data=1G,2G', 'data=0G'])('refuses the directive %s', (text) => {
  expect(() => storageRequest(text)).toThrow('is not expected in the storage directive');
});

it.each([
  ['web', { model: 'web' }],
  ['prod:admin/web', { controller: 'prod', owner: 'admin', model: 'web' }],
  ['prod:', { controller: 'prod' }],
])('reads the model choice %s', (text, choice) => {
  expect(modelChoice(text)).toEqual(choice);
});

it('allows plain HTTP only to loopback', () => {
  expect(apiUrl('http://127.0.0.1:17070/')).toBe('http://127.0.0.1:17070');
  expect(apiUrl('https://wisp.invalid/stage/')).toBe('https://wisp.invalid/stage');
  expect(() => apiUrl('http://127.0.0.1.invalid')).toThrow('plain HTTP is allowed only to loopback');
  expect(() => apiUrl('ftp://127.0.0.1')).toThrow('must be a plain URL');
});

describe('any text is refused, or is', () => {
  it('a pair that splits at its first equals sign', () => {
    readsOrRefuses(parsePair, UsageError, ['a=b', 'key=x=y', 'a='], ({ key, value }, text) => {
      expect([key, `${key}=${value}`]).toEqual([text.split('=')[0], text]);
    });
  });

  it('a whole number in its range', () => {
    readsOrRefuses(wholeNumber('-n', 1, 500), UsageError, ['1', '500'], (number, text) => {
      expect(BigInt(number)).toBe(BigInt(text));
      expect(number >= 1 && number <= 500).toBe(true);
    });
  });

  it('a resource with its file or revision', () => {
    readsOrRefuses(addResource, UsageError, ['seed=./a=b.sql', 'image=12'], (chosen, text) => {
      const { key, value } = parsePair(text);
      expect(Object.entries(chosen)).toEqual([[key, expect.toBeOneOf([value, Number(value)])]]);
    });
  });

  it('a choice of model that loses none of it', () => {
    readsOrRefuses(modelChoice, UsageError, ['web', 'prod:', 'prod:j.doe/web'], (choice, text) => {
      const { controller, owner, model = '' } = choice;
      expect(`${controller ? `${controller}:` : ''}${owner ? `${owner}/` : ''}${model}`).toBe(text);
    });
  });

  it('a storage directive that survives the way that export-bundle writes it', () => {
    const examples = ['data', 'data=2', 'data=rootfs,3,1.1GiB', 'logs=100M', 'data=999999P'];
    readsOrRefuses(storageRequest, UsageError, examples, ({ name, count = 1, sizeMib = 1 }) => {
      expect(storageRequest(`${name}=${count},${sizeMib}M`)).toEqual({ name, count, sizeMib });
    });
  });

  it("a controller's address in a spelling that stays", () => {
    const examples = ['http://127.0.0.1:17070/', 'https://wisp.invalid/stage/', 'http://[::1]'];
    readsOrRefuses(apiUrl, UsageError, examples, (url) => {
      expect(url).toMatch(/^(https:\/\/|http:\/\/(localhost|\[::1\]|127(\.\d+){3})([:/]|$))/);
      expect(apiUrl(url)).toBe(url);
    });
  });

  it('a pattern that answers for the longest name', () => {
    readsOrRefuses(namePattern, UsageError, ['my*', 'db/0', `${'*a'.repeat(20)}b`], (pattern) => {
      expect(pattern.test('a'.repeat(60))).toBeTypeOf('boolean');
    });
  });
});

it('matches any pattern as trying every length for each star does', () => {
  const fits = ([first, ...rest], name) =>
    first === '*'
      ? fits(rest, name) || (name !== '' && fits([first, ...rest], name.slice(1)))
      : first === name[0] && (first === undefined || fits(rest, name.slice(1)));
  forAll(
    fc.tuple(fc.stringMatching(/^[ab*]{1,6}$/), fc.stringMatching(/^[ab]{0,6}$/)),
    ([text, name]) => {
      expect(namePattern(text).test(name)).toBe(fits(text, name));
    },
    500,
  );
});

describe('a registration string', () => {
  const controller = { name: 'prod', uuid: 'u', apiUrl: 'https://wisp.invalid' };

  it('is one word that gives back any certificate and token', () => {
    forAll(fc.tuple(anyText, fc.stringMatching(/^[!-~]{1,60}$/)), ([caCert, token]) => {
      const text = encodeInvitation({ ...controller, caCert }, token);
      expect(text).toMatch(/^\w[\w-]*$/);
      expect(decodeInvitation(text)).toMatchObject({
        name: 'prod',
        uuid: 'u',
        url: controller.apiUrl,
        caCert,
        token,
      });
    });
  });

  it('is read or refused after any slip, and always refused when it is cut short', () => {
    const whole = encodeInvitation(controller, 'wisp_token');
    readsOrRefuses(decodeInvitation, UsageError, [whole]);
    for (let end = 0; end < whole.length; end++)
      expect(() => decodeInvitation(whole.slice(0, end))).toThrow('incomplete');
  });
});

it('answers for a pattern with many stars', () => {
  const pattern = namePattern(`${'*a'.repeat(20)}b`);
  expect(['a'.repeat(60), `${'a'.repeat(60)}b`].map((name) => pattern.test(name))).toEqual([false, true]);
});
