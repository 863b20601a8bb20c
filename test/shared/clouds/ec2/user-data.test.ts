import { randomBytes, randomUUID } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { draftForInstance, encodeUserData } from '../../../../shared/clouds/ec2/user-data.ts';
import { userDataOf } from '../../../../shared/clouds/first-boot.ts';
import { hashToken } from '../../../../shared/contract/api/token.ts';
import { LIMITS } from '../../../../shared/contract/limits.ts';

const token = 'wisp_single-use';
const specFor = (apiUrl, config = {}) => ({
  id: 'abc',
  kind: 'machine',
  config,
  agent: { apiUrl, token, controllerUuid: randomUUID(), modelUuid: randomUUID(), machine: '0' },
});
const noise = (length) => randomBytes(length).toString('base64').slice(0, length);
const decode = (draft) => Buffer.from(encodeUserData(draft, token), 'base64');

test('a request that an earlier release stored is sent as that release sent it', () => {
  expect(decode(`#!/bin/sh\necho ${hashToken(token)}\n`).toString()).toBe(`#!/bin/sh\necho ${token}\n`);
});

test('all the SSH keys that a model may have fit beside its other settings, compressed', () => {
  const config = {
    'authorized-keys': `ssh-rsa ${noise(LIMITS.sshKeyBytes)}`,
    'https-proxy': 'http://proxy.invalid:3128',
    'apt-mirror': 'http://mirror.invalid/ubuntu',
    'cloudinit-userdata': `ca_certs: {trusted: [${noise(4096)}]}`,
  };
  const draft = draftForInstance(specFor('https://api.invalid', config), undefined);
  expect(decode(draft).length).toBeLessThanOrEqual(16 * 1024);
  expect(gunzipSync(decode(draft)).toString()).toBe(userDataOf(draft, token));
});

test('what does not fit even so is refused', () => {
  const config = { 'cloudinit-userdata': `ca_certs: {trusted: [${noise(20_000)}]}` };
  expect(() => draftForInstance(specFor('https://api.invalid', config), undefined)).toThrow(
    /EC2 takes 16 KiB of user data.*shorten.*cloudinit-userdata/,
  );
});

test('no instance is planned that could never reach its controller', () => {
  expect(() => draftForInstance(specFor('http://127.0.0.1:17070'), undefined)).toThrow('--listen');
});
