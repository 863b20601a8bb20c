// States that the page must not show as well, on the real API with a scripted cloud and played agents.

import { rm } from 'node:fs/promises';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { serveDashboard } from '../../../cli/dashboard/server.ts';
import { MINUTE } from '../../../shared/contract/text/duration.ts';
import { CLOUD_GRACE } from '../../../shared/records/entities/removal.ts';
import { makeScratch } from '../../support/cli.ts';
import { consume } from '../../support/consuming.ts';
import { charm, startControlPlane } from '../../support/control-plane.ts';
import { recordOf, useHome } from '../../support/in-process-cli.ts';
import { MemoryStore } from '../../support/memory-store.ts';
import { expectAccessible, expectVerdict, link, newPage, refreshUntil } from './chromium.ts';

export function nothingHidden() {
  const NOW = { force: true, noWait: true };
  let plane, home, dashboard, page, faults;
  const visit = (place) => page.goto(new URL(`#${new URLSearchParams(place)}`, dashboard.link()).href);

  /** A model whose application `web` is called active by its leader, and has units of these statuses. */
  async function running(name, statuses = ['active']) {
    const model = await plane.addModel({}, name);
    await model.deploy('web', charm({ provides: { api: 'http' } }), { units: statuses.length });
    for (const [index, status] of statuses.entries()) {
      const [agent, unit] = [model.agent(index), `web/${index}`];
      await agent.poll();
      await plane.settle();
      const { run, finish } = await agent.begin(unit);
      const set = (input) => agent.client.call('setStatus', { unit, run, message: '', ...input });
      await set({ application: false, status });
      if (index === 0) await set({ application: true, status: 'active' });
      await finish();
    }
    await model.runHooks();
    await visit({ model: name });
    return model;
  }

  beforeAll(async () => {
    [plane, home] = await Promise.all([startControlPlane({ store: new MemoryStore() }), makeScratch()]);
    const controller = recordOf(plane, 'prod');
    useHome(home, [controller]);
    dashboard = await serveDashboard({ controller, port: 0, onLinkUsed() {} });
    ({ page, faults } = await newPage());
    await page.goto(dashboard.link());
    await page.getByText('"wisp add-model NAME -c prod"').waitFor();
  });
  afterEach(() => {
    plane.cloud.heal();
    plane.faults.beforeRequest = undefined;
    vi.restoreAllMocks();
    expect(faults).toEqual([]);
  });
  afterAll(async () => {
    await page?.context().close();
    await Promise.all([dashboard?.close(), plane?.stop(), rm(home, { recursive: true })]);
  });

  test("the controller's trouble is shown with every model, and none is green", async () => {
    await running('calm');
    await expectVerdict(page, 'ok active', []);
    vi.spyOn(plane.context, 'troubles').mockResolvedValue(['the disk of /data is full']);
    await expectVerdict(page, 'fault error', [/controller.*the disk of \/data is full/s]);
    await expectAccessible(page);
    await visit({});
    await page.getByRole('alert').getByText('The disk of /data is full').waitFor();
    await page.locator('.card.model.fault').waitFor();
  });

  test('a controller that hangs takes the colours and the all-clear with it', async () => {
    await running('frozen');
    await expectVerdict(page, 'ok active', []);
    const thaw = Promise.withResolvers();
    plane.faults.beforeRequest = () => thaw.promise;
    await refreshUntil(page, page.getByRole('alert'));
    expect(await page.locator('.heading .status').count()).toBe(0);
    expect(await page.locator('.content').evaluate((content) => getComputedStyle(content).filter)).toBe(
      'grayscale(1)',
    );
    expect(await page.getByText('Nothing needs attention').isVisible()).toBe(false);
    thaw.resolve();
    await expectVerdict(page, 'ok active', []);
  });

  test.each([
    ['blocked', 'application web, blocked'],
    ['waiting', 'application web, active'],
  ])('a compact box shows a %s unit', async (status, name) => {
    await running(status, ['active', status, 'active']);
    await page.getByRole('button', { name: 'Compact' }).click();
    await link(page, name).waitFor();
    await page
      .locator('.box.compact')
      .getByRole('img', { name: `1 of 3 units ${status}` })
      .waitFor();
    await expectAccessible(page);
  });

  test('a terminated SAAS needs attention, and does not lend the model its name', async () => {
    const offering = await plane.addModel();
    await offering.deploy('db', charm({ provides: { api: 'http' } }), { units: 0 });
    await offering.call('addOffer', { application: 'db', endpoints: ['api'] });
    const model = await running('orphan');
    await consume({ from: plane, offer: `${offering.name}.db`, into: plane, model });
    await offering.remove('offer', 'db', NOW);
    await plane.settle();
    await plane.skip(MINUTE / 2);
    await expectVerdict(page, 'blocked blocked', [/db\s+terminated\s+the offer has been removed/]);
  });

  test('a destroy that is past its deadline needs attention', async () => {
    const model = await plane.addModel({}, 'late');
    await model.call('addMachines');
    await plane.settle();
    plane.cloud.stuck = true;
    await model.call('destroyModel', { timeoutMs: MINUTE });
    await plane.skip(MINUTE);
    await visit({ model: 'late' });
    await expectVerdict(page, 'blocked destroying', [/model late\s+overdue/]);
  });

  test("a live model's leftover needs attention, and once forgotten is not said never to have been", async () => {
    const model = await plane.addModel({}, 'littered');
    await model.call('addMachines');
    await plane.settle();
    plane.cloud.stuck = true;
    await model.remove('machine', '0', NOW);
    await plane.settle();
    await plane.skip(CLOUD_GRACE);
    const [id] = Object.keys((await model.status()).leftovers);
    await visit({ model: 'littered' });
    await expectVerdict(page, 'blocked blocked', [new RegExp(`leftover ${id}\\s+deleting\\s+\\S`)]);
    await link(page, `leftover ${id}`).click();
    await page.getByText(`/cloud/${id}`).waitFor();
    await page.getByRole('button', { name: `Copy wisp forget-leftover ${id} -c prod` }).waitFor();

    await plane.client.call('forgetLeftover', { id });
    await visit({ view: 'leftovers' });
    await page.getByText('One that was forgotten may still exist').waitFor();
  });
}
