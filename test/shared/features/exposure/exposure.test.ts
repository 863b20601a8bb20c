import { isIP, SocketAddress } from 'node:net';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ZodError } from 'zod';
import { cidr } from '../../../../shared/contract/api/schemas/exposure.ts';
import { cidrsFor } from '../../../../shared/features/exposure/expose.ts';
import { type ControlPlane, charm, startControlPlane } from '../../../support/control-plane.ts';
import { MemoryStore } from '../../../support/memory-store.ts';
import { forAll, readsOrRefuses } from '../../../support/properties.ts';

let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane({ store: new MemoryStore() });
});
afterAll(() => plane.stop());

const to = (...cidrs) => ({ 'expose-to-cidrs': cidrs });

test.each([
  ['10.0.0.0/8', '10.0.0.0/8'],
  ['10.0.0.7/32', '10.0.0.7/32'],
  ['::/0', '::/0'],
  ['2001:0DB8:0:0::/64', '2001:db8::/64'],
  ['2001:db8::1/128', '2001:db8::1/128'],
  ['10.0.0.7/24', /bits set after the first 24/],
  ['2001:db8::1/64', /bits set after the first 64/],
  ['10.0.0.7', /"10.0.0.7" is not a valid CIDR/],
  ['10.0.0.0/33', /not a valid CIDR/],
  ['', /not a valid CIDR/],
])('the CIDR %j gives %s', (text, expected) => {
  const { data, error } = cidr.safeParse(text);
  if (typeof expected === 'string') expect(data).toBe(expected);
  else expect(error.issues[0].message).toMatch(expected);
});

test("an endpoint's own CIDRs replace those for all, and a port of every endpoint gets both", () => {
  const reach = (exposed, ...endpoints) =>
    cidrsFor(exposed, { protocol: 'tcp', from: 80, to: 80, endpoints });
  const exposed = { '': to('0.0.0.0/0'), admin: to('10.0.0.0/8') };
  expect(reach(exposed, 'admin')).toEqual(['10.0.0.0/8']);
  expect(reach(exposed, 'site')).toEqual(['0.0.0.0/0']);
  expect(reach(exposed)).toEqual(['0.0.0.0/0', '10.0.0.0/8']);
  expect(reach({ admin: to('10.0.0.0/8') }, 'constructor')).toEqual([]);
});

test('expose and unexpose show in status, and a refusal changes nothing', async () => {
  const model = await plane.addModel();
  await model.deploy('web', charm({ provides: { site: 'http', admin: 'http' } }), { units: 0 });
  const after = async (route, input = {}) => {
    await model.call(route, { application: 'web', ...input });
    const { exposed, 'exposed-endpoints': endpoints } = (await model.status()).applications.web;
    expect(exposed).toBe(endpoints !== undefined);
    return endpoints;
  };
  const admin = { endpoints: ['admin'], cidrs: ['10.0.0.0/8'] };
  const many = Array.from({ length: 121 }, (_, index) => `10.${index}.0.0/16`);

  expect(await after('expose', admin)).toEqual({ admin: to('10.0.0.0/8') });
  await expect(after('unexpose', { endpoints: ['site'] })).rejects.toThrow('endpoint "site" is not exposed');
  expect(await after('unexpose', { endpoints: ['admin'] })).toBeUndefined();
  await after('expose');
  await expect(after('unexpose', { endpoints: ['site'] })).rejects.toThrow('along with all the others');
  await expect(after('expose', { endpoints: ['nope'] })).rejects.toThrow('has no endpoint "nope"');
  await expect(after('expose', { cidrs: many })).rejects.toThrow('at most 120 CIDRs');
  expect(await after('expose', admin)).toEqual({ '': to('0.0.0.0/0', '::/0'), admin: to('10.0.0.0/8') });
  expect(await after('unexpose')).toBeUndefined();
  expect(await after('unexpose')).toBeUndefined();
});

test('a model takes only a VPC id and CIDRs that are well formed', async () => {
  const model = await plane.addModel();
  const set = (values) => model.call('setModelConfig', { set: values });
  await expect(set({ 'vpc-id': 'default' })).rejects.toThrow('is not the id of a VPC');
  await expect(set({ 'ssh-allow': '10.0.0.0/8,office' })).rejects.toThrow('"office" is not a valid CIDR');
  expect((await set({ 'ssh-allow': '10.0.0.0/8, ::/0' }))['ssh-allow'].source).toBe('model');
});

test('any network is a CIDR exactly when arithmetic finds no bit after its prefix', () => {
  const network = (bits, width, write) =>
    fc
      .tuple(fc.bigInt(0n, 2n ** BigInt(bits) - 1n), fc.nat(bits), fc.nat(bits))
      .map(([drawn, zeros, length]) => {
        const address = (drawn >> BigInt(zeros)) << BigInt(zeros);
        const groups = Array.from({ length: bits / width }, (_, index) =>
          BigInt.asUintN(width, address >> BigInt(bits - width * (index + 1))),
        );
        return [`${write(groups)}/${length}`, address % 2n ** BigInt(bits - length) === 0n];
      });
  const v4 = network(32, 8, (groups) => groups.join('.'));
  const v6 = network(128, 16, (groups) => groups.map((group) => group.toString(16)).join(':'));
  forAll(fc.oneof(v4, v6), ([text, valid]) => expect(cidr.safeParse(text).success).toBe(valid));
});

test('any text is refused, or is the address that Node reads, in a spelling that stays', () => {
  const examples = ['10.0.0.0/8', '10.0.0.7/32', '2001:DB8:0::/64', '::ffff:10.0.0.7/128'];
  const addressOf = (text) => {
    const [address] = text.split('/');
    return new SocketAddress({ address, family: `ipv${isIP(address)}` }).address;
  };
  readsOrRefuses(cidr.parse, ZodError, examples, (stored, text) => {
    expect(addressOf(stored)).toBe(addressOf(text));
    expect(cidr.parse(stored)).toBe(stored);
  });
});
