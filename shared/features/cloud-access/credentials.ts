import type { CloudCredential } from '../../clouds/cloud.ts';
import { providerOf } from '../../clouds/registry.ts';
import type { CredentialInfo, NewCredential } from '../../contract/api/schemas/cloud.ts';
import { WispError } from '../../contract/errors.ts';
import { LIMITS } from '../../contract/limits.ts';
import { own } from '../../contract/lists.ts';
import { isoTime, listed } from '../../contract/text/words.ts';
import type { Change } from '../../kernel/change.ts';
import { seal, unseal } from '../../kernel/keys.ts';
import { readOne, readRange } from '../../kernel/store/reading.ts';
import {
  type CloudDefinition,
  credentialKey,
  credentialsOf,
  type StoredCredential,
} from '../../records/entities/cloud.ts';
import type { User } from '../../records/entities/user.ts';
import type { CloudContext } from '../context.ts';
import { useCloud } from './clouds.ts';

export async function saveCredential(
  change: Change,
  context: CloudContext,
  user: User,
  { cloud, name, authType, attributes }: NewCredential & { cloud: string },
  intent: 'add' | 'update',
): Promise<CredentialInfo> {
  checkAttributes(await useCloud(change, context, cloud), { authType, attributes });
  const key = credentialKey(cloud, name);
  if (intent === 'update') await requireCredential(change, cloud, name);
  else await checkRoom(change, cloud, name);
  const credential: StoredCredential = {
    cloud,
    name,
    authType,
    attributeNames: Object.keys(attributes).sort(),
    attributes: seal(await context.controllerKey(), `credential ${key.sk}`, JSON.stringify(attributes)),
    updatedBy: user.name,
    updatedAt: change.now,
  };
  change.put(key, credential);
  return describeCredential(credential);
}

export function describeCredential({ attributes: _, ...credential }: StoredCredential): CredentialInfo {
  return { ...credential, updatedAt: isoTime(credential.updatedAt) };
}

export async function readCredential(
  context: CloudContext,
  cloud: string,
  name: string,
): Promise<CloudCredential> {
  const key = credentialKey(cloud, name);
  const stored = await readOne(context.store, key);
  if (!stored) throw credentialNotFound(cloud, name);
  const text = unseal(await context.controllerKey(), `credential ${key.sk}`, stored.attributes);
  return { authType: stored.authType, attributes: JSON.parse(text) as Record<string, string> };
}

export async function requireCredential(
  change: Change,
  cloud: string,
  name: string,
): Promise<StoredCredential> {
  const credential = await change.get(credentialKey(cloud, name));
  if (!credential) throw credentialNotFound(cloud, name);
  return credential;
}

/** Chooses a new model's credential: the one asked for, else none if the cloud needs none, else the cloud's only one. */
export async function useCredential(
  change: Change,
  cloud: CloudDefinition,
  asked: string | undefined,
): Promise<string | undefined> {
  if (asked === undefined && (cloud.hasControllerRole || !takesCredential(cloud.type))) return undefined;
  const name = asked ?? (await onlyCredential(change, cloud.name));
  const credential = await requireCredential(change, cloud.name, name);
  change.put(credentialKey(cloud.name, name), { ...credential, revision: change.context.newId() });
  return name;
}

function takesCredential(cloudType: string): boolean {
  return Object.keys(providerOf({ cloudType }).authTypes).length > 0;
}

async function onlyCredential(change: Change, cloud: string): Promise<string> {
  const names = (await readRange(change.context.store, credentialsOf(cloud))).map(({ name }) => name);
  const [only] = names;
  if (only !== undefined && names.length === 1) return only;
  throw only === undefined
    ? new WispError(
        'refused',
        `cloud "${cloud}" has no credential`,
        `Run "wisp add-credential ${cloud} -f FILE".`,
      )
    : new WispError(
        'invalid-request',
        `cloud "${cloud}" has the credentials ${listed(names)}`,
        'Choose one with --credential.',
      );
}

async function checkRoom(change: Change, cloud: string, name: string): Promise<void> {
  if (await change.get(credentialKey(cloud, name))) {
    const hint = 'Change it with "wisp update-credential".';
    throw new WispError('already-exists', `cloud "${cloud}" already has a credential "${name}"`, hint);
  }
  if ((await readRange(change.context.store, credentialsOf(cloud))).length >= LIMITS.credentialsPerCloud) {
    throw new WispError('too-large', `a cloud has at most ${LIMITS.credentialsPerCloud} credentials`);
  }
}

/** The attributes' values are secret, so no error may quote one. */
function checkAttributes({ name, type }: CloudDefinition, { authType, attributes }: CloudCredential): void {
  const accepted = providerOf({ cloudType: type }).authTypes;
  if (!takesCredential(type)) throw new WispError('invalid-request', `cloud "${name}" takes no credential`);
  const shape = own(accepted, authType);
  if (!shape) {
    const hint = `Use ${Object.keys(accepted).join(' or ')}.`;
    throw new WispError(
      'invalid-request',
      `cloud "${name}" does not take auth-type ${JSON.stringify(authType)}`,
      hint,
    );
  }
  const known = [...shape.required, ...(shape.optional ?? [])];
  const missing = shape.required.find((attribute) => !attributes[attribute]);
  const hint = `Auth-type ${authType} takes ${listed(known)}.`;
  if (missing) throw new WispError('invalid-request', `the credential has no "${missing}"`, hint);
  if (Object.keys(attributes).some((attribute) => !known.includes(attribute))) {
    throw new WispError('invalid-request', 'the credential has an attribute that is not known', hint);
  }
}

function credentialNotFound(cloud: string, name: string): WispError {
  return new WispError(
    'not-found',
    `cloud "${cloud}" has no credential "${name}"`,
    'Run "wisp credentials" to list them.',
  );
}
