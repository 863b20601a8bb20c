// The real API on the local engines, with a scripted cloud in place of a thousand agents.

import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { serveDashboard } from '../../../cli/dashboard/server.ts';
import { LATE } from '../../../dashboard/data/pace.ts';
import { MINUTE, SECOND } from '../../../shared/contract/text/duration.ts';
import { makeScratch } from '../../support/cli.ts';
import { consume } from '../../support/consuming.ts';
import { charm, startControlPlane } from '../../support/control-plane.ts';
import { recordOf, useHome } from '../../support/in-process-cli.ts';
import { expectAccessible, link, newPage, refreshUntil } from './chromium.ts';

export function largeEstate() {
  const SERVICE = charm({ provides: { api: 'http' }, requires: { upstream: 'http' } });
  let near, far, home, dashboard, page, faults, small;
  const visit = (place) => page.goto(new URL(`#${new URLSearchParams(place)}`, dashboard.link()).href);

  beforeAll(async () => {
    [near, far] = await Promise.all([startControlPlane(), startControlPlane()]);
    const controller = recordOf(near, 'prod');
    home = await makeScratch();
    useHome(home, [controller]);
    dashboard = await serveDashboard({ controller, port: 0, onLinkUsed() {} });
    small = await near.addModel({}, 'small');
    await small.deploy('web', SERVICE);
    ({ page, faults } = await newPage());
    await page.goto(dashboard.link());
    await link(page, 'small').waitFor();
  });
  afterEach(() => expect(faults).toEqual([]));
  afterAll(async () => {
    await page?.context().close();
    await Promise.all([dashboard?.close(), near?.stop(), far?.stop()]);
    await rm(home, { recursive: true });
  });

  test('it asks less often while nothing changes, and not at all while hidden', async () => {
    const tab = await page.context().newPage();
    // The test rings the page's timers itself, and a headless tab is never really hidden.
    await tab.addInitScript((late) => {
      const [realTimeout, realFetch] = [setTimeout, fetch];
      Object.assign(window, { pauses: [], asked: 0, hide: false });
      window.setTimeout = (ring, delay) =>
        delay >= 1000 && delay !== late ? void window.pauses.push({ ring, delay }) : realTimeout(ring, delay);
      window.fetch = (...given) => {
        window.asked++;
        return realFetch(...given);
      };
      Object.defineProperty(document, 'hidden', { get: () => window.hide });
    }, LATE);
    await tab.goto(new URL('#model=small', dashboard.link()).href);
    const passPause = async () => {
      await tab.waitForFunction(() => window.pauses.length > 0, undefined, { polling: 10 });
      return tab.evaluate(() => {
        const { ring, delay } = window.pauses.shift();
        ring();
        return delay;
      });
    };
    const pauses = [];
    for (let count = 0; count < 10; count++) pauses.push(Math.round((await passPause()) / SECOND));
    expect(pauses).toEqual([3, 5, 7, 10, 15, 23, 34, 51, 60, 60]);

    await tab.evaluate('hide = true');
    await passPause();
    await small.call('addOffer', { application: 'web', endpoints: ['api'] });
    expect(await tab.evaluate('[asked, pauses.length]')).toEqual([11, 0]);
    await tab.evaluate("hide = false; document.dispatchEvent(new Event('visibilitychange'))");
    await link(tab, 'offer web, unused').waitFor();
    expect(Math.round((await passPause()) / SECOND)).toBe(3);
    await tab.close();
  });

  test("a unit's log is found behind the lines of a noisy neighbour", async () => {
    await small.deploy('noisy', charm(), { to: ['0'] });
    const ship = (unit, count) => {
      const line = {
        time: new Date().toISOString(),
        level: 'INFO',
        unit,
        source: 'start',
        message: `I am ${unit}`,
      };
      return small.agent(0).client.call('shipLog', { batch: randomUUID(), lines: Array(count).fill(line) });
    };
    await ship('web/0', 1);
    for (let batch = 0; batch < 6; batch++) await ship('noisy/0', 200);
    await visit({ model: 'small', kind: 'unit', id: 'web/0' });
    expect(await page.getByRole('log').innerText()).toMatch(/^[\d:]+ INFO start I am web\/0$/);
  });

  test('a remote controller that fails is shown with its error, and leads to its SAAS', async () => {
    const offering = await far.addModel();
    await offering.deploy('db', SERVICE, { units: 0 });
    await offering.call('addOffer', { application: 'db', endpoints: ['api'] });
    await consume({
      from: far,
      offer: `${offering.name}.db`,
      into: near,
      model: small,
      integrate: ['web', 'db'],
    });
    await visit({ view: 'remotes' });
    await refreshUntil(page, page.getByText('answering'));
    await far.stop();
    far = undefined;
    await near.skip(2 * MINUTE);
    await refreshUntil(page, page.getByText('Failing since'));
    expect(await page.getByRole('article').innerText()).toMatch(/far\s+unreachable.*ECONNREFUSED/s);
    await link(page, 'small.db').click();
    await link(page, 'saas db, error').waitFor();
    expect(await page.locator('.edge').count()).toBe(2);
    await expectAccessible(page);
  });

  test('a forced teardown leads to its leftovers', async () => {
    near.cloud.refusal = 'permission denied';
    await small.call('destroyModel', { force: true, timeoutMs: 0 });
    await refreshUntil(page, link(page, '1 leftover'));
    await link(page, '1 leftover').click();
    await refreshUntil(page, page.getByText('permission denied'));
    const [{ id }] = (await near.client.call('listLeftovers', {})).items;
    const text = await page.getByRole('article').innerText();
    expect(text).toMatch(/^Machine 0 from small\s+cannot delete/);
    expect(text).toContain(`wisp retry-leftover ${id} -c prod`);
    await expectAccessible(page);
  });

  test('50 applications and 1,000 units are all drawn, and any one can be found', async () => {
    const fleet = await near.addModel({}, 'fleet');
    await fleet.call('addMachines', { count: 10 });
    for (let index = 0; index < 50; index++) {
      const [upload, to] = [await near.upload('fleet'), Array(20).fill(String(index % 10))];
      await fleet.call('deploy', { name: `app${index}`, upload, charm: SERVICE, units: 20, to });
      const endpoints = [`app${Math.floor(index / 3)}:upstream`, `app${index}:api`];
      if (index > 0) await fleet.call('integrate', { endpoints });
    }
    await near.settle();
    await visit({ model: 'fleet' });
    await link(page, 'Units 1000').waitFor();
    const boxes = await page
      .locator('.box')
      .evaluateAll((all) => all.map((box) => box.getBoundingClientRect().toJSON()));
    const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    expect(boxes.map((box) => boxes.filter((other) => overlap(box, other)).length)).toEqual(
      Array(50).fill(1),
    );
    expect(await page.locator('.edge').count()).toBe(49);

    await page.getByRole('searchbox').fill('app49');
    await page.waitForFunction(() => {
      const { x, y, width, height } = document.querySelector('.box:not(.faded)').getBoundingClientRect();
      return document.elementFromPoint(x + width / 2, y + height / 2)?.textContent === 'app49';
    });
    await page.getByRole('button', { name: 'Fit' }).click();
    await page.waitForFunction(() => {
      const frame = document.querySelector('.frame');
      return frame.scrollHeight === frame.clientHeight && frame.scrollWidth === frame.clientWidth;
    });

    await link(page, 'Units 1000').click();
    await page.getByRole('button', { name: 'Next' }).click();
    await page.getByText('101–200 of 1000 units').waitFor();
    expect(await page.locator('tbody tr').count()).toBe(100);
    await page.getByRole('searchbox').fill('app9/19');
    await link(page, 'app9/19').click();
    await page
      .getByRole('complementary', { name: 'unit app9/19' })
      .getByText('waiting for machine')
      .waitFor();
    await expectAccessible(page);
  });
}
