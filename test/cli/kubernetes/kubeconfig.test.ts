import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { readKubeContext } from '../../../cli/kubernetes/kubeconfig.ts';

const scratch = mkdtempSync(join(tmpdir(), 'wisp-kubeconfig-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const CONFIG = `apiVersion: v1
kind: Config
current-context: prod
contexts:
- name: prod
  context: {cluster: prod, user: admin}
clusters:
- name: prod
  cluster:
    server: https://127.0.0.1:6443
    certificate-authority-data: ${btoa('the authority')}
users:
- name: admin
  user:
    token: hunter2
`;

function save(name, content) {
  const path = join(scratch, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

const read = (content, context = undefined) => readKubeContext(context, { KUBECONFIG: save('one', content) });

test.each([
  ['as kubectl writes it', CONFIG],
  ['with a BOM and CRLF', `\ufeff${CONFIG.replaceAll('\n', '\r\n')}`],
  [
    'with a context that looks like a number',
    CONFIG.replace(/(context|name): prod/g, '$1: 1.30').replace('cluster: prod', 'cluster: 1.30'),
  ],
])('reads a kubeconfig %s', async (_, content) => {
  expect(await read(content)).toMatchObject({
    endpoint: 'https://127.0.0.1:6443',
    caCertificate: 'the authority',
    skipTlsVerify: false,
  });
});

test('skips missing files, lets the first definition win, and finds a path beside the file that names it', async () => {
  save('first/ca.crt', 'beside the first');
  const first = save(
    'first/config',
    'clusters: [{name: prod, cluster: {server: "https://127.0.0.1:1", certificate-authority: ca.crt}}]',
  );
  const KUBECONFIG = [join(scratch, 'absent'), '', save('empty', ''), first, save('second', CONFIG)].join(
    ':',
  );
  expect(await readKubeContext(undefined, { KUBECONFIG })).toMatchObject({
    endpoint: 'https://127.0.0.1:1',
    caCertificate: 'beside the first',
  });
});

test.each([
  [CONFIG.replace('current-context: prod', 'current-context: ""'), 'the kubeconfig has no current context'],
  [CONFIG.replace('user: admin', 'user: other'), 'the kubeconfig has no user "other"'],
  [CONFIG.replace('https:', 'http:'), 'cluster "prod" of the kubeconfig has no https:// server'],
  [
    CONFIG.replace('token: hunter2', 'tokenFile: lost'),
    /lost, which the kubeconfig names, cannot be read: no such file/,
  ],
  [CONFIG.replace('token: hunter2', 'token: hunter2: x'), /line 15: this is not valid YAML$/],
  [
    CONFIG.replace('token: hunter2', 'token:hunter2'),
    /line 14: users.0.user: expected a mapping, as kubectl writes it$/,
  ],
  ['hunter2', /line 1: expected a mapping, as kubectl writes it$/],
])('names the fault of a bad kubeconfig, and never its token (%#)', async (content, cause) => {
  await expect(read(content)).rejects.toThrow(cause);
});

test('offers the contexts that there are, and falls back to no other cluster', async () => {
  await expect(read(CONFIG, 'staging')).rejects.toMatchObject({
    message: 'the kubeconfig has no context "staging"',
    hint: 'Choose one with --context-name: prod.',
  });
  await expect(readKubeContext(undefined, { KUBECONFIG: join(scratch, 'absent') })).rejects.toThrow(
    'there is no kubeconfig at',
  );
  await expect(readKubeContext(undefined, { KUBECONFIG: scratch })).rejects.toThrow('cannot be read');
});
