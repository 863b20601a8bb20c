import { readFile } from 'node:fs/promises';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import * as z from 'zod';
import { messageOf } from '../../shared/contract/errors.ts';
import { ifMissing } from '../../shared/contract/host/files.ts';
import { Cluster } from '../../shared/contract/kubernetes/cluster.ts';
import { listed } from '../../shared/contract/text/words.ts';
import { YamlFile } from '../../shared/contract/text/yaml.ts';
import { CommandError } from '../errors.ts';
import { systemFault } from '../input/files.ts';

// The Kubernetes client is used only to authenticate: it merges files differently from kubectl, and falls back
// to other clusters.

// The default message would quote the value that it found, which may be a token.
const NOT_A_MAPPING = 'expected a mapping, as kubectl writes it';

const optional = z
  .string()
  .nullish()
  .transform((value) => value || undefined);

const clusterEntry = z.object({
  server: optional,
  'certificate-authority': optional,
  'certificate-authority-data': optional,
  'insecure-skip-tls-verify': z.stringbool().nullish(),
  'tls-server-name': optional,
  'proxy-url': optional,
});

const userEntry = z.object(
  {
    token: optional,
    tokenFile: optional,
    'client-certificate': optional,
    'client-certificate-data': optional,
    'client-key': optional,
    'client-key-data': optional,
    username: optional,
    password: optional,
    as: optional,
    'auth-provider': z.unknown().optional(),
    exec: z
      .object({
        apiVersion: optional,
        command: z.string(),
        args: z.array(z.string()).nullish(),
        env: z.array(z.object({ name: z.string(), value: optional })).nullish(),
      })
      .nullish(),
  },
  NOT_A_MAPPING,
);

const kubeconfigFile = z
  .object(
    {
      'current-context': optional,
      contexts: z
        .array(
          z.object({ name: z.string(), context: z.object({ cluster: optional, user: optional }).nullish() }),
        )
        .nullish(),
      clusters: z.array(z.object({ name: z.string(), cluster: clusterEntry.nullish() })).nullish(),
      users: z.array(z.object({ name: z.string(), user: userEntry.nullish() })).nullish(),
    },
    NOT_A_MAPPING,
  )
  .nullish();

type File = Partial<NonNullable<z.infer<typeof kubeconfigFile>>> & { directory: string };

export interface KubeContext {
  name: string;
  endpoint: string;
  caCertificate: string | undefined;
  serverName: string | undefined;
  skipTlsVerify: boolean;
  /** Runs the user's exec plugin, if there is one. */
  connect(): Promise<Cluster>;
}

/** As in kubectl: missing files are skipped, the first to define a name wins, and paths are relative to their file. */
export async function readKubeContext(
  asked: string | undefined,
  environment = process.env,
): Promise<KubeContext> {
  const files = await readFiles(environment);
  const name = asked ?? files.find((file) => file['current-context'])?.['current-context'];
  const contexts = files.flatMap((file) => file.contexts ?? []);
  const context = contexts.find((entry) => entry.name === name)?.context;
  if (name === undefined || !context) {
    const names = [...new Set(contexts.map((entry) => entry.name))];
    throw new CommandError(
      `the kubeconfig has no ${name === undefined ? 'current context' : `context "${name}"`}`,
      names.length > 0 ? `Choose one with --context-name: ${listed(names, 20)}.` : undefined,
    );
  }
  const [{ cluster }, directory] = findEntry(
    files,
    (file) => file.clusters,
    `cluster "${context.cluster ?? ''}"`,
    context.cluster,
  );
  if (!cluster?.server?.startsWith('https://'))
    throw new CommandError(`cluster "${context.cluster}" of the kubeconfig has no https:// server`);
  const caData =
    cluster['certificate-authority-data'] ?? (await fileData(directory, cluster['certificate-authority']));
  const server = {
    name,
    server: cluster.server,
    caData,
    skipTLSVerify: cluster['insecure-skip-tls-verify'] === true,
    tlsServerName: cluster['tls-server-name'],
    proxyUrl: cluster['proxy-url'],
  };
  const user = context.user === undefined ? { name: '' } : await readUser(files, context.user);
  return {
    name,
    endpoint: server.server,
    caCertificate: caData && Buffer.from(caData, 'base64').toString(),
    serverName: server.tlsServerName,
    skipTlsVerify: server.skipTLSVerify,
    async connect() {
      const config = new KubeConfig();
      config.loadFromClusterAndUser(server, user);
      const options: RequestOptions = {};
      await config.applyToHTTPSOptions(options).catch((error) => {
        throw new CommandError(
          `user "${user.name}" of the kubeconfig could not sign in: ${messageOf(error)}`,
        );
      });
      return new Cluster(server.server, options);
    },
  };
}

async function readFiles({ KUBECONFIG }: NodeJS.ProcessEnv): Promise<File[]> {
  const paths = KUBECONFIG
    ? KUBECONFIG.split(delimiter).filter(Boolean)
    : [join(homedir(), '.kube', 'config')];
  const files: File[] = [];
  for (const path of paths) {
    const content = await readFile(path).catch(ifMissing).catch(unreadable(path));
    if (!content) continue;
    const file = new YamlFile(content, path, { secret: true });
    files.push({ ...file.readAsText(kubeconfigFile), directory: dirname(path) });
  }
  if (files.length > 0) return files;
  throw new CommandError(
    `there is no kubeconfig at ${paths.join(' or ')}`,
    'Set KUBECONFIG, as for kubectl.',
  );
}

function findEntry<Entry extends { name: string }>(
  files: File[],
  entriesOf: (file: File) => Entry[] | null | undefined,
  what: string,
  name: string | undefined,
): [entry: Entry, directory: string] {
  for (const file of files) {
    const entry = entriesOf(file)?.find((candidate) => candidate.name === name);
    if (entry) return [entry, file.directory];
  }
  throw new CommandError(`the kubeconfig has no ${what}`);
}

async function readUser(files: File[], name: string): Promise<KubeConfig['users'][number]> {
  const [{ user }, directory] = findEntry(files, (file) => file.users, `user "${name}"`, name);
  if (!user) return { name };
  const { exec, tokenFile } = user;
  const request = { kind: 'ExecCredential', apiVersion: exec?.apiVersion, spec: { interactive: false } };
  return {
    name,
    token: tokenFile ? (await readNamed(directory, tokenFile)).toString().trim() : user.token,
    certData: user['client-certificate-data'] ?? (await fileData(directory, user['client-certificate'])),
    keyData: user['client-key-data'] ?? (await fileData(directory, user['client-key'])),
    username: user.username,
    password: user.password,
    impersonateUser: user.as,
    authProvider: user['auth-provider'],
    exec: exec && {
      command: exec.command.includes('/') ? resolve(directory, exec.command) : exec.command,
      args: exec.args ?? [],
      env: [
        ...(exec.env ?? []).map(({ name, value = '' }) => ({ name, value })),
        { name: 'KUBERNETES_EXEC_INFO', value: JSON.stringify(request) },
      ],
    },
  };
}

async function fileData(directory: string, path: string | undefined): Promise<string | undefined> {
  return path && (await readNamed(directory, path)).toString('base64');
}

function readNamed(directory: string, name: string): Promise<Buffer> {
  const path = resolve(directory, name);
  return readFile(path).catch(unreadable(`${path}, which the kubeconfig names,`));
}

function unreadable(what: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    throw new CommandError(`${what} cannot be read: ${systemFault(error)}`);
  };
}
