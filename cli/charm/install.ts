import type { Input } from '../../shared/contract/api/routes/index.ts';
import type { CharmDescription } from '../../shared/contract/api/schemas/charm.ts';
import type { CharmResourceUpload } from '../../shared/contract/api/schemas/charm-resource.ts';
import type { ModelConnection } from '../connection.ts';
import {
  type CharmResourceChoices,
  type CharmResourceSource,
  findCharmResources,
  uploadCharmResources,
} from './charm-resources.ts';
import type { ResolvedCharm } from './resolve.ts';
import { uploadFile } from './upload.ts';

type WithCharmResources<Request> = Omit<
  Request,
  'model' | 'upload' | 'charm' | 'origin' | 'channel' | 'resources'
> & {
  resources?: CharmResourceChoices | undefined;
};
export type Deployment = WithCharmResources<Input<'deploy'>>;
export type Refreshment = WithCharmResources<Input<'refresh'>>;

/** Uploads files, and gives the ids by which a request names them. A dry run differs only in making the ids up. */
export interface Uploads {
  charm(charm: ResolvedCharm): Promise<{ upload: string; description: CharmDescription }>;
  charmResources(sources: CharmResourceSource[]): Promise<CharmResourceUpload[]>;
}

export function uploadsTo(connection: ModelConnection, signal: AbortSignal): Uploads {
  return {
    charm: (charm) =>
      charm.withArchive(async (archive) => ({
        upload: await uploadFile(connection, 'charm', archive, signal),
        description: archive.description,
      })),
    charmResources: (sources) => uploadCharmResources(connection, sources, signal),
  };
}

export async function prepareDeploy(
  connection: ModelConnection,
  charm: ResolvedCharm,
  deployment: Deployment,
  uploads: Uploads,
): Promise<Input<'deploy'>> {
  const sources = await findCharmResources(
    connection,
    { ...charm, released: charm.resources },
    deployment.resources,
  );
  const { upload, description } = await uploads.charm(charm);
  return {
    ...deployment,
    model: connection.model,
    upload,
    charm: description,
    force: forceFor(charm, description),
    origin: charm.origin,
    base: deployment.base ?? charm.base,
    resources: await uploads.charmResources(sources),
  };
}

/**
 * With no charm, or a revision from Charmhub that the application has already, no charm is sent. The rest of the
 * request still applies.
 */
export async function prepareRefresh(
  connection: ModelConnection,
  charm: ResolvedCharm | undefined,
  refreshment: Refreshment,
  uploads: Uploads,
): Promise<Input<'refresh'>> {
  const { client, model } = connection;
  const present = await client.call('getCharm', { model, application: refreshment.application });
  const sources = await findCharmResources(
    connection,
    { ...(charm ?? present), released: charm?.resources ?? [] },
    refreshment.resources,
    present.resources,
  );
  const request = { ...refreshment, model, resources: await uploads.charmResources(sources) };
  if (!charm) return request;
  const { origin } = charm;
  const stays =
    origin.source === 'charmhub' &&
    present.origin.source === 'charmhub' &&
    present.revision === origin.revision &&
    present.sha256 === charm.sha256;
  if (stays) return { ...request, channel: origin.channel };
  const uploaded = await uploads.charm(charm);
  return { ...request, charm: { ...uploaded, origin }, force: forceFor(charm, uploaded.description) };
}

/** The controller needs to know of `--force` only for an LXD profile. */
function forceFor({ isForced }: ResolvedCharm, { lxdProfile }: CharmDescription): true | undefined {
  return (isForced && lxdProfile !== undefined) || undefined;
}
