import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, WispError } from '../../contract/errors.ts';
import { makePrivateDirectory, removeTree } from '../../contract/host/files.ts';
import { AGENT_READY } from '../../contract/host/machine-directory.ts';
import { ISOLATION_SETTING, LOCAL_CLOUD_SETTING } from '../../contract/stack/settings.ts';
import { bootSandbox, privateDirectories } from './sandbox/boot.ts';
import { makeRoot } from './sandbox/tree.ts';

const WAYS_ON =
  'Use LXD, with "wisp bootstrap localhost NAME". Or let hooks run with all of your rights, with ' +
  '"wisp bootstrap local NAME --config isolation=none", or "wisp upgrade-controller --config isolation=none" for this controller.';

/** Gives `Context.checkIsolation`. Only a success is remembered, so a host that is put right needs no restart. */
export function isolationCheck(
  variables: Record<string, string | undefined>,
): (() => Promise<void>) | undefined {
  const cloud = variables[LOCAL_CLOUD_SETTING.variable];
  if (!cloud || variables[ISOLATION_SETTING.variable] === 'none') return undefined;
  let checked: Promise<void> | undefined;
  return () => {
    checked ??= trySandbox(cloud).catch((error) => {
      checked = undefined;
      throw new WispError('refused', `this host cannot isolate a machine (${messageOf(error)})`, WAYS_ON);
    });
    return checked;
  };
}

/** Boots an empty sandbox, since namespaces, overlays and the tools can each be missing or forbidden. */
export async function trySandbox(cloud: string): Promise<void> {
  await makePrivateDirectory(join(cloud, 'trials'));
  const location = await mkdtemp(join(cloud, 'trials', 'sandbox-'));
  try {
    makeRoot(location);
    await bootSandbox(
      { location, hostname: 'trial', volumes: new Map(), init: `echo ${AGENT_READY}` },
      privateDirectories(cloud),
    );
  } finally {
    await removeTree(location);
  }
}
