import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually } from '../../support/cli.ts';
import { ARCHITECTURE } from './bed.ts';
import { MIRROR, startImageServer, UBUNTU } from './image-server.ts';
import type { World } from './world.ts';

export function describeImages(world: World): void {
  let server;
  beforeAll(async () => {
    server = await startImageServer(world.bed);
  });
  afterAll(() => server?.stop());

  test('is asked for once, however long it takes, and its instance is not taken for absent meanwhile', async () => {
    const spec = world.spec({ base: 'ubuntu@20.04' });
    const impatient = () => world.connect({ patience: 100 });
    const downloads = () => server.requests.filter((request) => request === `${UBUNTU} root.tar.xz`);
    const creations = async () =>
      (await world.bed.query('/1.0/operations?recursion=1')).running.filter(
        ({ description }) => description === 'Creating instance',
      );

    await expect(impatient().create(spec)).rejects.toMatchObject({ name: 'NotReady' });
    await eventually(() => expect(downloads()).toHaveLength(1));
    await expect(impatient().create(spec)).rejects.toMatchObject({ name: 'NotReady' });
    expect(await creations()).toHaveLength(1);
    await impatient().delete(spec);
    expect(await impatient().observe(spec)).toMatchObject({
      heldBy: `LXD is still creating instance ${spec.payload.name}`,
    });

    server.letThrough();
    expect(await eventually(() => world.connect().create(spec))).toMatchObject({
      address: expect.stringMatching(/^10\.79\./),
    });
    expect([await world.tagged(), downloads().length]).toEqual([[spec.payload.name], 1]);
    await world.connect().delete(spec);
  });

  test('is sought at image-metadata-url and then in public, and a failure names both', async () => {
    server.letThrough();
    const model = await world.addModel([`image-metadata-url=https://${MIRROR}/images`]);
    await model.call('addMachines', { base: 'ubuntu@20.04' });
    await model.call('addMachines', { base: 'ubuntu@18.04' });
    await model.untilRunning(0);
    await model.untilRefused(1, `from image 18.04/${ARCHITECTURE} of https://${MIRROR}/images: `);
    await model.untilRefused(1, `; nor of https://${UBUNTU}/releases: `);
    expect(server.requests).toContain(`${MIRROR} index.json`);
  });
}
