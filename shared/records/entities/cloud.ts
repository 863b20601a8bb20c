import type { Sealed } from '../../kernel/keys.ts';
import { Collection, type Key, type Range } from '../../kernel/store/collection.ts';

export interface CloudDefinition {
  name: string;
  type: string;
  endpoint?: string | undefined;
  caCertificate?: string | undefined;
  region?: string | undefined;
  settings?: Record<string, string>;
  /** Whether a model with no credential acts with the controller's own role. */
  hasControllerRole?: boolean;
}

/** Where a model or a resource is. `cloud` and `credential` are names. */
export interface CloudPlace {
  cloud: string;
  cloudType: string;
  region?: string | undefined;
  credential?: string | undefined;
}

export interface StoredCredential {
  cloud: string;
  name: string;
  authType: string;
  attributeNames: string[];
  attributes: Sealed;
  updatedBy: string;
  updatedAt: number;
  /** Rewritten by each new model that uses the credential, so that a concurrent removal of the credential conflicts. */
  revision?: string;
}

/** Each new model or credential rewrites `revision`, so that a concurrent removal of the cloud conflicts. */
export const clouds = new Collection<CloudDefinition & { revision?: string }>('clouds');

export const credentials = new Collection<StoredCredential>('credentials');

export function credentialKey(cloud: string, name: string): Key<StoredCredential> {
  return credentials.key(`${cloud}#${name}`);
}

export function credentialsOf(cloud: string): Range<StoredCredential> {
  return credentials.range(`${cloud}#`);
}

export function placeOf({ cloud, cloudType, region, credential }: CloudPlace): CloudPlace {
  return { cloud, cloudType, region, credential };
}
