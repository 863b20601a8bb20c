import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { WispError } from '../../../../shared/contract/errors.ts';
import { decodeContent, readContent } from '../../../../shared/contract/values/secret-content.ts';
import { formatSecretUri, parseSecretUri } from '../../../../shared/contract/values/secret-uri.ts';
import {
  anyText,
  forAll,
  forAllAsync,
  readOrRefuse,
  readsOrRefuses,
  textLike,
} from '../../../support/properties.ts';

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
