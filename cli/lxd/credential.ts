// Juju's credentials for a remote LXD. The controller stores only certificates, so a trust token is traded for one here.

import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { generate } from 'selfsigned';
import * as z from 'zod';
import type { NewCredential } from '../../shared/contract/api/schemas/cloud.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import { Lxd, LxdRefusal, path } from '../../shared/contract/lxd/api.ts';
import { fingerprintOf } from '../../shared/contract/lxd/connection.ts';
import { DAY } from '../../shared/contract/text/duration.ts';
import { parseJson } from '../../shared/contract/text/json.ts';
import { CommandError } from '../errors.ts';
import { warn } from '../output/print.ts';

const CERTIFICATE_LIFETIME = 10 * 365 * DAY;
const NEW_TOKEN =
  'Get a token with "lxc config trust add --name wisp" on the server, and give it as trust-token.';

const tokenContent = z.object({ client_name: z.string(), fingerprint: z.string().regex(/^[\da-f]{64}$/) });

type Store = (credential: NewCredential) => Promise<unknown>;

/** If `store` fails, LXD is not left trusting a certificate that nobody has. */
export async function storeLxdCredential(
  endpoint: string,
  given: NewCredential,
  store: Store,
): Promise<void> {
  if (given.authType === 'certificate') return void (await store(await withCertificates(given)));
  if (given.authType !== 'interactive') return void (await store(given));
  const { lxd, cert, key } = await redeemToken(endpoint, given);
  try {
    const { environment } = await lxd.read(
      '',
      z.object({ environment: z.object({ certificate: z.string() }) }),
    );
    const attributes = { 'server-cert': environment.certificate, 'client-cert': cert, 'client-key': key };
    await store({ name: given.name, authType: 'certificate', attributes });
  } catch (error) {
    const fingerprint = fingerprintOf(cert);
    await lxd
      .write('DELETE', path`/certificates/${fingerprint}`)
      .catch(() =>
        warn(`LXD still trusts a new certificate; run "lxc config trust remove ${fingerprint}" there`),
      );
    throw error;
  }
}

async function redeemToken(
  endpoint: string,
  { name, attributes }: NewCredential,
): Promise<{ lxd: Lxd; cert: string; key: string }> {
  const token = attributes['trust-token']?.replace(/\s/g, '');
  if (!token)
    throw new CommandError(
      `credential "${name}" has no trust-token, and a password cannot pin the server`,
      NEW_TOKEN,
    );
  const content = tokenContent.safeParse(parseJson(Buffer.from(token, 'base64').toString())).data;
  if (!content)
    throw new CommandError(`the trust-token of credential "${name}" is not one of LXD's`, NEW_TOKEN);
  const { private: key, cert } = await generate([{ name: 'commonName', value: 'Wisp controller' }], {
    keyType: 'ec',
    curve: 'P-384',
    algorithm: 'sha384',
    notBeforeDate: new Date(Date.now() - DAY),
    notAfterDate: new Date(Date.now() + CERTIFICATE_LIFETIME),
    extensions: [{ name: 'extKeyUsage', clientAuth: true }],
  });
  const lxd = new Lxd({ endpoint, fingerprint: content.fingerprint, cert, key });
  // LXD 5.0 takes a token as a password, and a client that is not trusted yet cannot tell it from Incus.
  for (const field of ['trust_token', 'password']) {
    try {
      await lxd.write('POST', '/certificates', { type: 'client', name: content.client_name, [field]: token });
      return { lxd, cert, key };
    } catch (error) {
      if (!(error instanceof LxdRefusal)) throw new CommandError(messageOf(error));
    }
  }
  throw new CommandError(
    `LXD at ${endpoint} refuses the trust-token, which may be used up or expired`,
    NEW_TOKEN,
  );
}

/** As in Juju, each value is PEM or the path of a file of it. The controller reports any that is missing. */
async function withCertificates(given: NewCredential): Promise<NewCredential> {
  const attributes = { ...given.attributes };
  for (const name of ['server-cert', 'client-cert', 'client-key']) {
    const value = attributes[name];
    if (!value) continue;
    try {
      const text = value.includes('-----BEGIN')
        ? value
        : await readFile(value.replace(/^~(?=\/)/, homedir()), 'utf8');
      attributes[name] = name === 'client-key' ? keyText(text) : new X509Certificate(text).toString();
    } catch {
      // The cause could quote the key.
      throw new CommandError(
        `the ${name} of credential "${given.name}" is neither PEM nor a readable file of it`,
      );
    }
  }
  const { 'client-cert': cert, 'client-key': key } = attributes;
  if (cert && key && !new X509Certificate(cert).checkPrivateKey(createPrivateKey(key)))
    throw new CommandError(`the client-key of credential "${given.name}" is not that of its client-cert`);
  return { ...given, attributes };
}

function keyText(pem: string): string {
  return createPrivateKey(pem).export({ type: 'pkcs8', format: 'pem' }).toString();
}
