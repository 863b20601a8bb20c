// The small languages of config values, model settings, secrets and a charm's storage.
import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readMetadata } from '../../../cli/charm/metadata.ts';
import { storageRequest } from '../../../cli/input/values.ts';
import { coerceOption } from '../../../shared/contract/charm/config.ts';
import { WispError } from '../../../shared/contract/errors.ts';
import { YamlFile } from '../../../shared/contract/text/yaml.ts';
import { decodeContent, readContent } from '../../../shared/contract/values/secret-content.ts';
import { formatSecretUri, parseSecretUri } from '../../../shared/contract/values/secret-uri.ts';
import { parseSshKeys } from '../../../shared/contract/values/ssh-keys.ts';
import { charmLogLevel, checkHookOption } from '../../../shared/features/models/hook-options.ts';
import { checkNetworkOption, sshCidrs } from '../../../shared/features/models/network-options.ts';
import {
  anyText,
  forAll,
  forAllAsync,
  readOrRefuse,
  readsOrRefuses,
  textLike,
} from '../../support/properties.ts';

describe('a config value', () => {
  test('is read back from the way that any number or boolean is printed', () => {
    const finite = fc.double({ noNaN: true, noDefaultInfinity: true }).filter((number) => number !== 0);
    const typed = fc.record({ int: fc.maxSafeInteger(), float: finite, boolean: fc.boolean() });
    forAll(typed, (values) => {
      for (const [type, value] of Object.entries(values))
        expect(coerceOption('a', type, String(value))).toBe(value);
    });
  });

  test.each([
    ['int', Number.isSafeInteger],
    ['float', Number.isFinite],
  ])('of type %s is refused, or is the number that the whole text spells', (type, isOfType) => {
    readsOrRefuses(
      (text) => coerceOption('a', type, text),
      WispError,
      ['-12', '+7', '1.5e3', '.5'],
      (value, text) => {
        expect([value, isOfType(value)]).toEqual([Number.parseFloat(text), true]);
      },
    );
  });
});

test('any logging-config is refused when it is set, or gives a level when a hook runs', () => {
  const accept = (text) => checkHookOption('logging-config', text) ?? text;
  readsOrRefuses(accept, WispError, ['<root>=INFO;unit=debug', 'warn', 'unit.a/0 = ERROR:'], (text) => {
    const level = charmLogLevel({ config: { 'logging-config': text } }, 'a/0');
    expect(`INFO ${text.toUpperCase()}`).toContain(level.slice(0, 4));
  });
});

describe('ssh-allow', () => {
  const read = (text) => sshCidrs({ config: { 'authorized-keys': 'a key', 'ssh-allow': text } });

  test('gives back any list, with commas, spaces or lines between', () => {
    const cidrs = fc.array(
      fc.oneof(
        fc.ipV4().map((address) => `${address}/32`),
        fc.constant('fd00::/8'),
      ),
    );
    forAll(fc.tuple(cidrs, fc.constantFrom(',', ', ', ' ', '\n', ',\r\n')), ([list, between]) => {
      expect(read(list.map((each) => each + between).join(''))).toEqual(list);
    });
  });

  test('is refused when it is set, or gives a network for each that it names', () => {
    const accept = (text) => checkNetworkOption('ssh-allow', text) ?? text;
    readsOrRefuses(accept, WispError, ['0.0.0.0/0,::/0', '10.0.0.0/8 FD00::/8'], (text) => {
      expect(read(text)).toHaveLength(text.split('/').length - 1);
    });
  });
});

describe('an SSH key', () => {
  const field = (bytes) => Buffer.concat([Buffer.of(0, 0, 0, bytes.length), Buffer.from(bytes)]);
  const blobOf = (bytes) => Buffer.concat([field('ssh-ed25519'), field(bytes)]);
  const lineOf = (blob) => `ssh-ed25519 ${blob.toString('base64')} me@box`;

  test('has the fingerprint of any bytes, and is refused when any are missing', () => {
    forAll(fc.tuple(fc.uint8Array({ minLength: 32, maxLength: 32 }), fc.nat(50)), ([bytes, kept]) => {
      const blob = blobOf(bytes);
      const fingerprint = createHash('md5').update(blob).digest('hex').match(/../g).join(':');
      expect(parseSshKeys(`# mine\r\n${lineOf(blob)}\r\n`)).toMatchObject([
        { fingerprint, comment: 'me@box' },
      ]);
      expect(() => parseSshKeys(lineOf(blob.subarray(0, kept)))).toThrow('only part of one');
    });
  });

  test('is refused after any slip, or is stored as lines that read the same', () => {
    readsOrRefuses(parseSshKeys, WispError, [lineOf(blobOf(Buffer.alloc(32, 7)))], (keys) => {
      expect(parseSshKeys(keys.map(({ line }) => line).join('\n'))).toEqual(keys);
    });
  });
});

describe('a secret', () => {
  const id = 'cs0v1h7mp25c7a9e3bq0';
  const read = (pair) => readContent([pair], undefined, async () => Buffer.from('in a file'));

  test('has a URI that is read back, and no other text is taken for one', () => {
    forAll(
      fc.record({ id: fc.stringMatching(/^[0-9a-v]{20}$/), source: fc.uuid() }, { requiredKeys: ['id'] }),
      (uri) => {
        expect(parseSecretUri(formatSecretUri(uri))).toEqual(uri);
      },
    );
    const examples = [id, `secret:${id}`, `secret://3f2c1b9e-7a40-4d11-8c55-0e6f1a2b3c4d/${id}`];
    readsOrRefuses(parseSecretUri, WispError, examples, (uri, text) => {
      expect([uri.id, formatSecretUri(uri)]).toContain(text);
    });
  });

  test('keeps any value, given as text or in base64', async () => {
    const value = anyText.filter((text) => text.isWellFormed() && !/^={0,2}$/.test(text));
    await forAllAsync(value, async (text) => {
      for (const pair of [`key=${text}`, `key#base64=${Buffer.from(text).toString('base64')}`])
        expect(decodeContent(await read(pair))).toEqual({ key: text });
    });
  });

  test('is read from any pair, or refused with a cause', async () => {
    await forAllAsync(textLike('key=value', 'a-key#base64=dmFsdWU=', 'key#file=path'), async (pair) => {
      const content = await readOrRefuse(() => read(pair), WispError);
      if (content) expect(Object.keys(content)).toEqual([pair.split(/[#=]/)[0]]);
    });
  });
});

describe("a charm's storage", () => {
  const read = (keys) => {
    const metadata = { name: 'a', storage: { data: { type: 'filesystem', ...keys } } };
    return readMetadata(new YamlFile(JSON.stringify(metadata), 'metadata.yaml')).storage[0];
  };

  test('has the range that its digits spell, or is refused', () => {
    readsOrRefuses(
      (range) => read({ multiple: { range } }),
      WispError,
      ['2', '1-3', '0-', '2+', '10-10'],
      ({ minimumCount, maximumCount }, text) => {
        const [least, most = /\d$/.test(text) ? least : undefined] = text.match(/\d+/g).map(Number);
        expect([minimumCount, maximumCount]).toEqual([least, most]);
      },
    );
  });

  test('has the same size as a directive with the same text', () => {
    expect(read({ 'minimum-size': '1.1G' }).minimumSizeMib).toBe(storageRequest('data=1.1G').sizeMib);
  });

  test('has a size in whole MiB, or is refused', () => {
    readsOrRefuses(
      (size) => read({ 'minimum-size': size }),
      WispError,
      ['512', '1.1GiB', '10T', '1E'],
      (storage) => {
        expect(storage.minimumSizeMib ?? 0).toSatisfy(Number.isSafeInteger);
      },
    );
  });
});
