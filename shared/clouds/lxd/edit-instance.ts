import { ifAbsent, type Lxd, LxdRefusal, path } from '../../contract/lxd/api.ts';
import { type Instance, instance } from '../../contract/lxd/schemas.ts';
import { converge } from './scope.ts';

type Edit = (current: Instance) => Partial<Instance> | undefined;

/**
 * Applies `edit` until it finds nothing to change, or the instance is gone. LXD may check two requests' ETags before
 * it applies either, and the second then undoes the first. So each write is read back once no other is under way.
 */
export async function editInstance(lxd: Lxd, name: string, edit: Edit): Promise<void> {
  const target = path`/instances/${name}`;
  const step = async (): Promise<boolean> => {
    await awaitUpdates(lxd, name);
    const read = await lxd.readForUpdate(target, instance).catch(ifAbsent);
    const changes = read && edit(read.value);
    if (changes) await lxd.write('PUT', target, { ...read.value, ...changes }, read.etag);
    return !changes;
  };
  await converge(lxd, async () => (await step()) || (await step()) || undefined);
}

/** The failure of another request is that request's to report. */
async function awaitUpdates(lxd: Lxd, name: string): Promise<void> {
  for (const operation of await lxd.operationsOn(name)) {
    if (!operation.description.startsWith('Updating')) continue;
    await lxd.finish(operation).catch((error: unknown) => {
      if (!(error instanceof LxdRefusal)) throw error;
    });
  }
}
