import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { WispError } from '../../../../shared/contract/errors.ts';
import { NETWORK_OPTIONS, sshCidrs } from '../../../../shared/features/models/network-options.ts';
import { forAll, readsOrRefuses } from '../../../support/properties.ts';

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
    const accept = (text) => NETWORK_OPTIONS['ssh-allow'].check(text) && text;
    readsOrRefuses(accept, WispError, ['0.0.0.0/0,::/0', '10.0.0.0/8 FD00::/8'], (text) => {
      expect(read(text)).toHaveLength(text.split('/').length - 1);
    });
  });
});
