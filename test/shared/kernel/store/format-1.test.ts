// The resources that the fixtures of test/scenarios/stored-format.test.ts cannot hold, as format 1 stored them.

import { expect, test } from 'vitest';
import { decode, encode } from '../../../../shared/kernel/store/collection.ts';
import { resources } from '../../../../shared/records/entities/resource.ts';

const owner = { kind: 'machine', id: '0' };
const unchanged = {
  id: 'abc',
  modelUuid: 'm',
  modelName: 'shop',
  owner,
  within: 'net',
  attempts: 2,
  lastError: 'no',
};
const removal = { requests: ['r'], target: owner, since: 5, user: 'ada', flags: ['--force'] };
const launch = { clientToken: 'token', type: 't3.small' };
const instance = { location: 'i-1', zone: 'a' };
const replica = { namespace: 'shop', application: 'db', ordinal: 1 };
const pod = { ...replica, image: 'node', claims: [] };
const claim = { ...replica, template: { name: 'data-x0', mountPath: '/data', sizeMib: 1 } };
const attachment = { state: 'attached', machine: '0', devices: ['/dev/xvdf'] };
const [ec2, kubernetes] = [{ cloudType: 'ec2' }, { cloudType: 'kubernetes' }];

test.each([
  ['an instance that was never asked for', ec2, {}, { state: 'creating', requested: false, refusals: 0 }],
  [
    'an instance whose launch may still land',
    { ...ec2, unsettledUntil: 9 },
    { plan: launch, account: '123' },
    { state: 'creating', requested: true, refusals: 0, request: launch, payload: { account: '123' } },
  ],
  [
    'an instance that was refused',
    ec2,
    { stalled: true, refusals: 1 },
    { state: 'stalled', requested: true, refusals: 1 },
  ],
  [
    'an instance with a firewall',
    { ...ec2, createdAt: 3, firewall: { digest: 'd' }, agentTokenHash: 'h' },
    { details: instance },
    { state: 'ready', requested: true, details: { ...instance, instanceId: 'i-1' } },
  ],
  [
    'an attached disk',
    { ...ec2, kind: 'volume', createdAt: 3, attachment, details: { location: 'vol-1' } },
    {},
    { state: 'ready', requested: true },
  ],
  [
    'an instance that was removed in mid-launch',
    { ...ec2, removal, unsettledUntil: 9 },
    { goal: 'delete', plan: launch },
    { state: 'deleting', requested: true },
  ],
  [
    'a leftover that arrived after it was forgotten',
    { ...ec2, kind: 'network', leftoverSince: 1, details: { location: 'sg-1' } },
    { goal: 'delete' },
    {
      state: 'deleting',
      requested: true,
      removal: { requests: [], target: owner, since: 1, user: 'wisp', flags: [] },
    },
  ],
  [
    'a pod',
    kubernetes,
    { pod },
    {
      state: 'creating',
      requested: true,
      refusals: 0,
      payload: pod,
      seat: { application: 'db', ordinal: 1, name: 'db-1' },
    },
  ],
  [
    'a claim that is left over, and may be stripped',
    { ...kubernetes, kind: 'volume', removal, leftoverSince: 7, heldBy: 'a finalizer', strip: true },
    { goal: 'release', claim },
    {
      state: 'releasing',
      requested: true,
      payload: claim,
      seat: { application: 'db', ordinal: 1, name: 'data-x0-db-1' },
    },
  ],
  [
    'a local machine whose creation was cut short',
    { cloudType: 'local', unsettledUntil: 9 },
    { expectedAt: '/machines/abc' },
    { state: 'creating', requested: true, refusals: 0, payload: '/machines/abc' },
  ],
  [
    'a volume on an enrolled host',
    { cloudType: 'manual', kind: 'volume', host: 'def', createdAt: 3, details: { location: '/v' } },
    {},
    { state: 'ready', requested: true },
  ],
])('reads %s', (_, kept, before, after) => {
  const same = { ...unchanged, kind: 'machine', ...kept };
  const key = resources.key('m', 'abc');
  const json = JSON.stringify({ ...same, goal: 'create', goalSince: 1, ...before });
  const converted = decode({ ...key, format: 1, version: 'v', json });
  expect(converted).toEqual({ ...same, since: 1, ...after });
  // Once written again, it is not converted again.
  expect(decode(encode(key, converted, 'w'))).toEqual(converted);
});
