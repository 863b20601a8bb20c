// What the agent reads of its host and of a charm's files.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { SocketAddress } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../agent/process/program.ts';
import { findBinding } from '../../agent/tools/binding.ts';
import { forAllAsync } from '../support/properties.ts';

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

test('a hook is refused for its first line just when the kernel cannot start it', async () => {
  const charm = mkdtempSync(join(tmpdir(), 'wisp-shebang-'));
  onTestFinished(() => rmSync(charm, { recursive: true }));
  symlinkSync('/bin/true', join(charm, 'python'));
  const line = fc.tuple(
    fc.constantFrom('#!', '#! ', '#!\t', '#!\u00a0'),
    fc.constantFrom('/bin/true', 'python', './python', 'absent'),
    fc.constantFrom('', ' ', ' -e', '\t-e -u', '\u00a0-e', '\f', '\r'),
    fc.constantFrom('\n', '\nexit 1\n'),
  );
  await forAllAsync(line, async (parts) => {
    const dispatch = join(charm, 'dispatch');
    writeFileSync(dispatch, parts.join(''), { mode: 0o755 });
    const starts = spawnSync(dispatch, { cwd: charm }).status === 0;
    expect(await findProgram(charm, 'hooks/install').catch(({ message }) => message)).toEqual(
      starts ? dispatch : expect.stringMatching(/^dispatch (needs the interpreter|has CRLF)/),
    );
  });
});
