import { can } from '../../clouds/registry.ts';
import { messageOf } from '../../contract/errors.ts';
import type { Change } from '../../kernel/change.ts';
import { clouds, credentialKey } from '../../records/entities/cloud.ts';
import type { CloudContext } from '../context.ts';
import { openCloud } from './open.ts';

/** Deletes a cloud's service account, and gives a warning if it cannot. */
export type Leaving = () => Promise<string | undefined>;

/** Call this before the cloud is removed, while its credential is still stored. Call the result after the commit. */
export async function prepareToLeave(
  change: Change,
  context: CloudContext,
  name: string,
): Promise<Leaving | undefined> {
  const definition = await change.get(clouds.key(name));
  if (!definition || !can({ cloudType: definition.type }, 'service-account')) return undefined;

  const credential = (await change.get(credentialKey(name, name)))?.name;
  const warning = (error: unknown): string => `cannot delete its service account: ${messageOf(error)}`;
  try {
    const cloud = await openCloud(
      context,
      { cloud: name, cloudType: definition.type, credential },
      'service-account',
    );
    return () => cloud.deleteAccount().then(() => undefined, warning);
  } catch (error) {
    return async () => warning(error);
  }
}
