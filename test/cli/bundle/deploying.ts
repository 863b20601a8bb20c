// The bundle commands in process, against the real handlers.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import { YamlFile } from '../../../shared/contract/text/yaml.ts';
import { Charms } from '../../support/charms.ts';
import { startControlPlane } from '../../support/control-plane.ts';
import { recordOf, runWisp, useHome } from '../../support/in-process-cli.ts';
import { MemoryStore } from '../../support/memory-store.ts';

export async function startDeploying() {
  const plane = await startControlPlane({ store: new MemoryStore() });
  const charms = new Charms();
  useHome(join(charms.directory, '.home'), [recordOf(plane, 'test')]);
  let files = 0;

  async function wisp(...words) {
    const printed = await runWisp(words, 'deploy');
    return { ...printed, error: printed.error?.replaceAll(`${charms.directory}/`, '') };
  }

  async function ok(...words) {
    const printed = await wisp(...words);
    if (printed.error) throw new Error(printed.error);
    return printed;
  }

  return {
    plane,
    charms,
    wisp,
    ok,
    /** Writes a file beside the charms. */
    file(content, name = `file${++files}.yaml`) {
      const path = join(charms.directory, name);
      writeFileSync(path, content);
      return path;
    },
    /** The changes that a deploy lists. */
    async changes(model, ...words) {
      const { stdout } = await ok('deploy', '-m', model.name, ...words);
      return [...stdout.matchAll(/^- (.*)$/gm)].map(([, line]) => line);
    },
    async exported(model) {
      const path = join(charms.directory, `export-${model.name}`, 'model.yaml');
      await ok('export-bundle', '-m', model.name, '--filename', path);
      return {
        path,
        documents: YamlFile.documents(readFileSync(path), path).map((file) => file.valueAt([])),
      };
    },
    async stop() {
      vi.unstubAllEnvs();
      await plane.stop();
      charms.dispose();
    },
  };
}
