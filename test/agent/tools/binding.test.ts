import { SocketAddress } from 'node:net';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findBinding } from '../../../agent/tools/binding.ts';
import { forAllAsync } from '../../support/properties.ts';

test.each([
  ['IPv4', 32n, '127.0.0.1'],
  ['IPv6', 128n, '::1'],
])(
  "any %s interface is in the network that its address's leading bits name",
  async (family, width, machine) => {
    /** As the system writes it, which for some IPv6 addresses ends in four decimal numbers. */
    const written = (number) => {
      const hex = number.toString(16).padStart(Number(width) / 4, '0');
      if (family === 'IPv4') return Buffer.from(hex, 'hex').join('.');
      return new SocketAddress({ address: hex.match(/..../g).join(':'), family: 'ipv6' }).address;
    };
    const groups = fc.array(fc.oneof(fc.constantFrom(0, 0, 0xffff), fc.nat(0xffff)), {
      minLength: 1,
      maxLength: Number(width) / 16,
    });
    await forAllAsync(fc.tuple(groups, fc.noBias(fc.bigInt(0n, width))), async ([some, length]) => {
      const number = some.reduce((sum, group) => (sum << 16n) + BigInt(group), 0n);
      const leading = (bits) => written((bits >> (width - length)) << (width - length));
      const address = written(number);
      const eth0 = [{ address, family, netmask: leading(2n ** width - 1n), cidr: `${address}/${length}` }];
      expect((await findBinding(machine, { eth0 })).cidr).toBe(`${leading(number)}/${length}`);
    });
  },
);
