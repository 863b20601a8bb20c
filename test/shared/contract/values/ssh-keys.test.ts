import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { WispError } from '../../../../shared/contract/errors.ts';
import { parseSshKeys } from '../../../../shared/contract/values/ssh-keys.ts';
import { forAll, readsOrRefuses } from '../../../support/properties.ts';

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
