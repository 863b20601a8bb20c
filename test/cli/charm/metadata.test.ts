import { describe, expect, test } from 'vitest';
import { readMetadata } from '../../../cli/charm/metadata.ts';
import { storageRequest } from '../../../cli/input/values.ts';
import { WispError } from '../../../shared/contract/errors.ts';
import { YamlFile } from '../../../shared/contract/text/yaml.ts';
import { readsOrRefuses } from '../../support/properties.ts';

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
