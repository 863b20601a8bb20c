// A model's profile, and its charms'. Each machine has its own copy of a charm's profile, tagged as part of that
// machine, so no two removals can disagree about who is a profile's last user.

import { isDeepStrictEqual } from 'node:util';
import type { LxdProfile } from '../../contract/api/schemas/charm.ts';
import { ifAbsent, path } from '../../contract/lxd/api.ts';
import { type Instance, type Profile, profile } from '../../contract/lxd/schemas.ts';
import { digestOf } from '../../kernel/digest.ts';
import type { ResourceDetails, ResourceRef } from '../../records/entities/resource.ts';
import type { CharmProfile } from '../cloud.ts';
import { editInstance } from './edit-instance.ts';
import { locationOf, shortened } from './names.ts';
import { describeUsers, ensure, type Scope } from './scope.ts';
import { heldByCopy, isCopy, withoutTags } from './tags.ts';

/** As in Juju. Snaps and recent releases of systemd need nesting. */
const MODEL_PROFILE: LxdProfile = {
  description: 'For the machines of a Wisp model',
  config: { 'boot.autostart': 'true', 'security.nesting': 'true' },
  devices: {},
};

export async function createModelProfile(
  scope: Scope,
  resource: ResourceRef,
  name: string,
): Promise<ResourceDetails> {
  await createProfile(scope, resource, name, MODEL_PROFILE);
  return { location: locationOf(name, scope.lxd.project), instanceId: name };
}

/** Gives their names, which follow from their content. So a profile never changes once it is made. */
export async function createCharmProfiles(
  scope: Scope,
  machine: ResourceRef,
  instance: string,
  wanted: CharmProfile[],
): Promise<string[]> {
  const names = new Set<string>();
  for (const { application, content } of wanted) {
    const name = `${instance}-${shortened(application)}-${digestOf(content).replace(/[\W_]/g, '').slice(0, 8)}`;
    await createProfile(scope, machine, name, content);
    names.add(name);
  }
  return [...names];
}

/** Profiles that a user has given the instance stay, and the charms' come last. */
export async function setCharmProfiles(
  scope: Scope,
  machine: ResourceRef,
  { name }: Instance,
  wanted: CharmProfile[],
): Promise<void> {
  try {
    const names = await createCharmProfiles(scope, machine, name, wanted);
    const made = (await profilesOf(scope, machine)).filter((each) => !isCopy(each)).map((each) => each.name);
    await editInstance(scope.lxd, name, (current) => {
      const profiles = [...current.profiles.filter((each) => !made.includes(each)), ...names];
      return isDeepStrictEqual(profiles, current.profiles) ? undefined : { profiles };
    });
  } finally {
    await deleteUnusedProfiles(scope, machine);
  }
}

export async function deleteUnusedProfiles(scope: Scope, resource: ResourceRef): Promise<void> {
  for (const each of await profilesOf(scope, resource)) {
    if (!isCopy(each) && each.used_by.length === 0)
      await scope.lxd.write('DELETE', path`/profiles/${each.name}`).catch(ifAbsent);
  }
}

export async function releaseProfiles(scope: Scope, resource: ResourceRef): Promise<void> {
  for (const { name } of await profilesOf(scope, resource)) {
    const target = path`/profiles/${name}`;
    const { value, etag } = await scope.lxd.readForUpdate(target, profile);
    await scope.lxd.write('PUT', target, { ...value, config: withoutTags(value.config) }, etag);
  }
}

export async function observeProfiles(
  scope: Scope,
  resource: ResourceRef,
): Promise<ResourceDetails | undefined> {
  const [found] = await profilesOf(scope, resource);
  if (!found) return undefined;
  const { name, used_by: users } = found;
  const inUse = users.length > 0 ? `profile ${name} is in use by ${describeUsers(users)}` : undefined;
  return {
    location: locationOf(name, scope.lxd.project),
    instanceId: name,
    heldBy: isCopy(found) ? heldByCopy('profile', found) : inUse,
  };
}

async function profilesOf({ lxd, tags }: Scope, resource: ResourceRef): Promise<Profile[]> {
  return tags.pick(await lxd.list('/profiles', profile), resource);
}

async function createProfile(
  { lxd, tags }: Scope,
  owner: ResourceRef,
  name: string,
  content: LxdProfile,
): Promise<void> {
  const config = { ...content.config, ...tags.for(owner, name) };
  const made = await ensure(lxd, path`/profiles/${name}`, profile, () =>
    lxd.write('POST', '/profiles', { ...content, name, config }),
  );
  tags.requireOwn('profile', made, owner);
}
