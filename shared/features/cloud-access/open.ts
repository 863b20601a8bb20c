import type { Capability, CloudWith } from '../../clouds/capabilities.ts';
import type { CloudAccess } from '../../clouds/cloud.ts';
import { can } from '../../clouds/registry.ts';
import { Change } from '../../kernel/change.ts';
import { controllerUuid } from '../../kernel/identity.ts';
import type { CloudPlace } from '../../records/entities/cloud.ts';
import type { CloudContext } from '../context.ts';
import { requireCloud } from './clouds.ts';
import { readCredential } from './credentials.ts';

/**
 * Gives a client of the cloud, with the calls of `capability` if one is named. The credential is read each time,
 * so that an update is used from the next try.
 */
export async function openCloud<Needed extends Capability = never>(
  context: CloudContext,
  place: CloudPlace,
  capability?: Needed,
): Promise<CloudWith<Needed>> {
  const { cloud, region, credential: credentialName } = place;
  const access = {
    definition: await requireCloud(new Change(context), context, cloud),
    region,
    credentialName,
    credential:
      credentialName === undefined ? undefined : await readCredential(context, cloud, credentialName),
  };
  return connectTo(context, access, capability);
}

/** For a cloud or credential that is not stored yet. */
export async function connectTo<Needed extends Capability = never>(
  context: CloudContext,
  access: Omit<CloudAccess, 'controllerUuid'>,
  capability?: Needed,
): Promise<CloudWith<Needed>> {
  const { name, type } = access.definition;
  if (capability && !can({ cloudType: type }, capability))
    throw new Error(`cloud "${name}" lacks the capability "${capability}"`);
  const cloud = await context.connectCloud(
    { ...access, controllerUuid: await controllerUuid(context) },
    context,
  );
  // The type of a provider's `connect` follows from the capabilities that it declares.
  return cloud as CloudWith<Needed>;
}
