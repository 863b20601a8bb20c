import type { Cloud } from '../../clouds/cloud.ts';
import { ManualCloud } from '../../clouds/manual/manual-cloud.ts';
import { Change } from '../../kernel/change.ts';
import { controllerUuid } from '../../kernel/identity.ts';
import type { CloudPlace } from '../../records/entities/cloud.ts';
import type { Resource } from '../../records/entities/resource.ts';
import type { CloudContext } from '../context.ts';
import { readCredential } from './credentials.ts';
import { requireCloud } from './directory.ts';

/** With a key of another account everything would look absent, and be taken for gone. */
export async function confirmAccount(
  cloud: Cloud,
  { account, credential }: Resource,
): Promise<string | undefined> {
  const present = await cloud.accountId?.();
  if (account === undefined || account === present) return present;
  throw new Error(
    `it is in account ${account}, and credential "${credential}" is now of account ${present}; see "wisp update-credential"`,
  );
}

/** The credential is read each time, so that an update is used from the next try. */
export async function openCloud(context: CloudContext, place: CloudPlace): Promise<Cloud> {
  // It has no library or credential, and its records are the controller's own.
  if (place.cloudType === 'manual') return new ManualCloud(context);
  const open = context.clouds[place.cloudType];
  if (!open) throw new Error(`this controller cannot use a cloud of type ${place.cloudType}`);
  return open({
    definition: await requireCloud(new Change(context), context, place.cloud),
    region: place.region,
    credential:
      place.credential === undefined
        ? undefined
        : await readCredential(context, place.cloud, place.credential),
    controllerUuid: await controllerUuid(context),
  });
}
