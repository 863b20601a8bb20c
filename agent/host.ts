// What an agent does for a host that it was installed on, since the controller never connects to one.

import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { HookSnapshot } from '../shared/contract/api/schemas/hook.ts';
import { messageOf } from '../shared/contract/errors.ts';
import {
  clearMachine,
  deleteVolumes,
  freeHost,
  readOwner,
  removeService,
} from '../shared/contract/host/uninstall.ts';
import { HOST } from '../shared/contract/host-paths.ts';
import { cut } from '../shared/contract/text/cut.ts';
import type { Machine } from './machine.ts';
import type { Tombstone } from './poller.ts';
import { report } from './report.ts';
import { backoffMs, pause } from './waiting.ts';

const LONGEST_RETRY_MS = 60_000;

/** On a host whose agent mounts nothing, a volume is a plain directory. */
export async function makeVolumes({ storage }: HookSnapshot): Promise<void> {
  for (const { location, disk } of storage) {
    if (!disk && dirname(location) === HOST.storage) await mkdir(location, { recursive: true });
  }
}

/** Deletes the volumes that each poll names. One that fails is named again by the next. */
export function volumeDiscarder({
  controller,
  log,
  storage,
}: Machine): (volumes: string[] | undefined) => Promise<void> {
  let busy = false;
  let lastFault: string | undefined;
  return async (volumes = []) => {
    if (busy) return;
    busy = true;
    const faults: string[] = [];
    for (const id of volumes) {
      await storage
        .deleteVolume(id)
        .then(() => controller.once('confirmRemoval', { volumes: [id] }))
        .catch((error) => faults.push(messageOf(error)));
    }
    const [fault] = faults;
    if (fault && fault !== lastFault) {
      log.add({ level: 'WARNING', source: 'agent', message: `cannot delete storage: ${fault}` });
    }
    lastFault = fault;
    busy = false;
  };
}

/** Removes the agent from its host, and confirms that to the controller only once it has succeeded. */
export async function uninstall({ directory, controller }: Machine, tombstone: Tombstone): Promise<void> {
  const { keepInstance, discard: volumes = [] } = tombstone;
  for (let failures = 0; ; failures++) {
    try {
      await clearMachine(directory, keepInstance);
      await deleteVolumes(volumes, directory);
      // Someone may have deleted this agent's files by hand, and enrolled the host again.
      if (((await readOwner()).directory ?? directory) === directory) await removeService().then(freeHost);
      break;
    } catch (error) {
      const fault = messageOf(error);
      report(`cannot uninstall: ${fault}`);
      await controller.once('confirmRemoval', { fault: cut(fault, 500) }).catch(() => {});
      await pause(backoffMs(failures, LONGEST_RETRY_MS));
    }
  }
  await controller.call('confirmRemoval', { machine: true, volumes });
}
