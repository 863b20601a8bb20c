import { messageOf } from '../../contract/errors.ts';
import { CLOUD_SETTINGS } from '../../contract/kubernetes/labels.ts';
import type { Change } from '../../kernel/change.ts';
import { clouds, credentialKey } from '../../records/entities/cloud.ts';
import type { CloudContext } from '../context.ts';
import { openCloud } from './open.ts';

/** Gives a warning if it fails. */
export type Leaving = () => Promise<string | undefined>;

/** Reads a cloud's credential while it is still stored, to delete its service account once the cloud is removed. */
export async function prepareToLeave(
  change: Change,
  context: CloudContext,
  name: string,
): Promise<Leaving | undefined> {
  const definition = await change.get(clouds.key(name));
  const role = definition?.settings?.[CLOUD_SETTINGS.role];
  if (!definition || !role) return undefined;
  const credential = (await change.get(credentialKey(name, name)))?.name;
  const cloud = await openCloud(context, { cloud: name, cloudType: definition.type, credential });
  return async () => {
    try {
      await cloud.giveUpAccess?.();
      return undefined;
    } catch (error) {
      return `cannot delete its service account: ${messageOf(error)}. Run "kubectl delete clusterrole ${role}".`;
    }
  };
}
