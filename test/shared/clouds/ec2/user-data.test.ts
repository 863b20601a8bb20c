import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { draftForInstance, encodeUserData } from '../../../../shared/clouds/ec2/user-data.ts';

const token = 'wisp_single-use';
const specFor = (apiUrl, config = {}) => ({
  id: 'abc',
  kind: 'machine',
  config,
  agent: { apiUrl, token, controllerUuid: randomUUID(), modelUuid: randomUUID(), machine: '0' },
});

test('the stored draft lacks the token that the instance gets', () => {
  const draft = draftForInstance(specFor('https://api.invalid'), undefined);
  expect(draft).not.toContain(token);
  expect(Buffer.from(encodeUserData(draft, token), 'base64').toString()).toContain(`"token": "${token}"`);
});

test('there is room for eight RSA keys, and too many are refused', () => {
  const withKeys = (count) =>
    specFor('https://api.invalid', { 'authorized-keys': `ssh-rsa ${'A'.repeat(740)}\n`.repeat(count) });
  expect(draftForInstance(withKeys(8), undefined).match(/ssh-rsa/g)).toHaveLength(8);
  expect(() => draftForInstance(withKeys(30), undefined)).toThrow('SSH keys do not fit');
});

test('no instance is planned that could never reach its controller', () => {
  expect(() => draftForInstance(specFor('http://127.0.0.1:17070'), undefined)).toThrow('--listen');
});
