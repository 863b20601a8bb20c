import { CharmArchive } from '../../shared/contract/charm/archive.ts';
import { YAML_BYTES } from '../../shared/contract/text/yaml.ts';
import { architectureOf } from '../charm/architecture.ts';
import { charmhubName } from '../charm/reference.ts';
import type { CharmChoice } from '../charm/resolve.ts';
import { withScratchFile } from '../charm/scratch.ts';
import { Charmhub } from '../charmhub/client.ts';
import { findRelease } from '../charmhub/release.ts';
import type { ModelConnection } from '../connection.ts';
import { CommandError } from '../errors.ts';

/** Gives the bundle.yaml of a bundle on Charmhub, and nothing when the name is a charm's. */
export async function fetchBundle(
  connection: ModelConnection,
  choice: CharmChoice,
  signal: AbortSignal,
): Promise<Buffer | undefined> {
  const name = charmhubName(choice.charm);
  const hub = await Charmhub.of(connection, signal);
  const architecture = choice.architecture ?? (await architectureOf(connection, choice.constraints));
  const release = await findRelease(hub, { ...choice, name, architecture, anyBase: true });
  if (release.type !== 'bundle') return undefined;
  return withScratchFile(async (path) => {
    await hub.download(`bundle "${name}"`, release.download, path);
    return CharmArchive.using(path, (archive) => {
      const entry = archive.layout.find('bundle.yaml');
      if (entry?.kind === 'file' && entry.size <= YAML_BYTES) return archive.read(entry);
      throw new CommandError(`bundle "${name}" has no usable bundle.yaml`);
    });
  });
}
