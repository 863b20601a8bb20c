// A simplestreams server of the test's own, which stands in the enclosure for a mirror and for Ubuntu's.

import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { readFile, stat, writeFile } from 'node:fs/promises';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { requireProgram } from '../../support/programs.ts';
import { ARCHITECTURE, type Bed, BRIDGE_ADDRESS } from './bed.ts';

export const [MIRROR, UBUNTU] = ['mirror.test', 'cloud-images.ubuntu.com'];
const run = promisify(execFile);

/** Only `UBUNTU` has an image, of ubuntu@20.04. Its root file system is held back until `letThrough` is called. */
export async function startImageServer(bed: Bed) {
  const at = (name) => join(bed.directory, name);
  const names = [MIRROR, UBUNTU].map((name) => `DNS:${name}`);
  await run('openssl', [
    ...['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-days', '1'],
    ...[
      '-subj',
      '/CN=images',
      '-addext',
      `subjectAltName=${names}`,
      '-keyout',
      at('key.pem'),
      '-out',
      at('cert.pem'),
    ],
  ]);
  // Other metadata makes it another image than the one that LXD has.
  await writeFile(at('metadata.yaml'), `architecture: ${ARCHITECTURE}\ncreation_date: 1\n`);
  await run('tar', ['--create', '--file', at('metadata.tar'), '--directory', bed.directory, 'metadata.yaml']);
  const files = {
    'lxd.tar.xz': at('metadata.tar'),
    'root.tar.xz': join(requireProgram('lxd-files'), 'root.tar'),
  };
  const products = { focal: await productOf(files) };

  const requests = [];
  let letThrough;
  const held = new Promise((resolve) => {
    letThrough = resolve;
  });
  const [key, cert] = await Promise.all(['key.pem', 'cert.pem'].map((name) => readFile(at(name))));
  const server = createServer({ key, cert }, async ({ url, headers }, response) => {
    const name = url.replace(/.*\//, '');
    requests.push(`${headers.host} ${name}`);
    const entry = { datatype: 'image-downloads', path: 'streams/v1/images.json', products: ['focal'] };
    if (name === 'index.json')
      return response.end(JSON.stringify({ index: headers.host === UBUNTU ? { images: entry } : {} }));
    if (name === 'images.json') return response.end(JSON.stringify({ products }));
    if (!files[name]) return response.writeHead(404).end();
    response.writeHead(200).flushHeaders();
    if (name === 'root.tar.xz') await held;
    createReadStream(files[name]).pipe(response);
  });
  await once(server.listen(at('images.sock')), 'listening');
  await bed.expose(443, at('images.sock'));

  await bed.run([
    'sh',
    '-c',
    `echo ${BRIDGE_ADDRESS} ${MIRROR} ${UBUNTU} >>/etc/hosts; cat ${at('cert.pem')} >>/etc/ssl/certs/ca-certificates.crt`,
  ]);
  // LXD reads the authorities once.
  await bed.stopDaemon();
  await bed.startDaemon();
  return { requests, letThrough, stop: () => server.close().closeAllConnections() };
}

async function productOf(files: Record<string, string>) {
  const combined = createHash('sha256');
  const items = {};
  for (const [ftype, file] of Object.entries(files)) {
    const own = createHash('sha256');
    for await (const chunk of createReadStream(file)) for (const hash of [own, combined]) hash.update(chunk);
    items[ftype] = {
      ftype,
      path: `files/${ftype}`,
      size: (await stat(file)).size,
      sha256: own.digest('hex'),
    };
  }
  items['lxd.tar.xz'].combined_sha256 = combined.digest('hex');
  return {
    aliases: '20.04',
    arch: ARCHITECTURE,
    os: 'ubuntu',
    release: 'focal',
    versions: { 20200101: { items } },
  };
}
