// Wisp on Debian's LXD, in containers with a real systemd. The cases take turns, since some stop the daemon.

import { afterAll, afterEach, beforeAll, describe } from 'vitest';
import { describeBootstrap } from './lxd/bootstrap.ts';
import { describeCharms } from './lxd/charms.ts';
import { describeCluster } from './lxd/cluster.ts';
import { describeLxdContract } from './lxd/contract.ts';
import { describeImages } from './lxd/images.ts';
import { describeLaunches } from './lxd/launches.ts';
import { describeProfiles } from './lxd/profiles.ts';
import { describeRemotes } from './lxd/remotes.ts';
import { describeSite } from './lxd/site.ts';
import { describeTeardown } from './lxd/teardown.ts';
import { describeVolumes } from './lxd/volumes.ts';
import { World } from './lxd/world.ts';

const world = new World();

beforeAll(() => world.start());
afterEach(() => world.tidy());
afterAll(() => world.stop());

describe('bootstrap localhost', () => describeBootstrap(world));
describe('the cloud contract', () => describeLxdContract(world));
describe('a launch', () => describeLaunches(world));
describe('an image from a server', () => describeImages(world));
describe('a new machine', () => describeSite(world));
describe('a charm', () => describeCharms(world));
describe('lxd-profile.yaml', () => describeProfiles(world));
describe('a volume', () => describeVolumes(world));
describe('a remote LXD', () => describeRemotes(world));
describe('teardown', () => describeTeardown(world));
// Last, since it cannot be undone.
describe('a cluster of one', () => describeCluster(world));
