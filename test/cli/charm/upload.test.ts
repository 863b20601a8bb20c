import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';
import { uploadFile } from '../../../cli/charm/upload.ts';

const archivePath = fileURLToPath(import.meta.url);
const content = readFileSync(archivePath);

/** Uploads this file to a store that gives these answers in turn; 0 drops the connection. */
async function uploadTo(answers) {
  const received = [];
  const server = createServer(async (request, response) => {
    received.push({ checksum: request.headers['x-checksum'], whole: content.equals(await buffer(request)) });
    const status = answers.shift();
    if (status) response.writeHead(status).end();
    else response.destroy();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close());
  await once(server, 'listening');
  const upload = {
    id: 'u1',
    url: `http://127.0.0.1:${server.address().port}/`,
    headers: { 'x-checksum': 'c' },
  };
  const connection = { model: 'm', client: { call: async () => upload } };
  const archive = { archivePath, sha256: '', size: content.length };
  const outcome = await uploadFile(connection, 'charm', archive, new AbortController().signal).catch(
    (error) => error.message,
  );
  return { outcome, received };
}

it('sends the whole archive again after a dropped connection or a busy store', async () => {
  expect(await uploadTo([0, 503, 200])).toEqual({
    outcome: 'u1',
    received: Array(3).fill({ checksum: 'c', whole: true }),
  });
});

it('does not repeat an upload that is refused', async () => {
  const { outcome, received } = await uploadTo([403, 200]);
  expect(outcome).toBe('cannot upload charm: the charm store answered HTTP 403');
  expect(received).toHaveLength(1);
});
