import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { closeServer, listenOnLoopback, send, serve, urlOf } from '../../../infra/local/http.ts';
import { Charms } from '../../support/charms.ts';
import { eventually, startController } from '../../support/cli.ts';
import { freePorts } from '../../support/ports.ts';
import { expectAccessible, expectVerdict, link, newPage, refreshUntil } from './chromium.ts';

const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>';
const HOSTILE = `${MARKUP}\u202e`;
const SHOWN = `${MARKUP}\\u202e`;

/** Each test carries on from the one before. */
export function throughTheCli() {
  const charms = new Charms();
  const requested = [];
  let wisp, command, page, faults, firstLink, opened;

  beforeAll(async () => {
    wisp = await startController({ config: { 'agent-poll-interval': '250ms' } });
    await wisp.client.call('addModel', { name: 'shop', config: { 'automatically-retry-hooks': false } });
    const db = charms.write('db', {
      metadata: { provides: { sql: 'sql' } },
      hooks: {
        start: `juju-log '${HOSTILE}'; status-set active '${HOSTILE}'`,
        '*-relation-joined': 'juju-log a client has come',
        stop: `echo '${HOSTILE}'; exit 7`,
      },
    });
    const web = charms.write('web', {
      metadata: { requires: { sql: 'sql' } },
      hooks: { start: 'status-set blocked "needs a database"', '*-relation-joined': 'status-set active' },
    });
    await Promise.all([db, web].map((charm) => wisp.ok(['deploy', '-m', 'shop', charm])));

    const bin = join(wisp.scratch, 'bin');
    mkdirSync(bin);
    writeFileSync(
      join(bin, 'xdg-open'),
      '#!/bin/sh\nprintf %s "$*" >"$0.new"; mv "$0.new" "$0.arguments"\n',
      {
        mode: 0o755,
      },
    );
    command = wisp.start('dashboard', { env: { PATH: bin + delimiter + process.env.PATH } });
    opened = await eventually(() => readFileSync(join(bin, 'xdg-open.arguments'), 'utf8'));
    await command.untilOutput('#code=');
    [firstLink] = command.output.match(/http:\S+/);
    ({ page, faults } = await newPage());
    page.on('request', (request) => requested.push(request.url()));
    await wisp.untilIdle('shop', 2);
  });
  afterEach(() => expect(faults).toEqual([]));
  afterAll(async () => {
    await page?.context().close();
    await wisp?.stop();
    charms.dispose();
  });

  test('the browser is started on a private file, which leads to the models and their health', async () => {
    expect(opened).not.toContain(new URL(firstLink).hash.slice('#code='.length));
    expect([opened, dirname(opened)].map((path) => statSync(path).mode & 0o077)).toEqual([0, 0]);
    await page.goto(pathToFileURL(opened).href, { waitUntil: 'commit' });
    const card = page.getByRole('listitem').filter({ hasText: 'unit web/0: needs a database' });
    expect(await card.innerText()).toMatch(/shop\s+blocked.*2 applications · 2 units.*1 blocked\s+1 active/s);
    expect(page.url()).not.toContain('code');
    expect(await page.context().cookies()).toEqual([]);
    await expectAccessible(page);
  });

  test('a used link lets nobody else in, and the next one does', async () => {
    const { page: other } = await newPage();
    await other.goto(firstLink);
    await other.getByText('This link has been used').waitFor();
    await other.goto(command.output.match(/http:\S+/g).at(-1));
    await link(other, 'shop').waitFor();
    await other.goto(firstLink);
    await other.waitForURL((url) => url.hash === '');
    await link(other, 'shop').waitFor();
    await other.context().close();
  });

  test('a page on another port of the same browser can neither frame it nor read it', async () => {
    const { origin } = new URL(firstLink);
    const site = await listenOnLoopback(0);
    serve(site, (_, response) => send(response, 200, 'text/html', `<iframe src="${origin}"></iframe>`));
    const other = await page.context().newPage();
    const refused = other.waitForEvent('requestfailed');
    await other.goto(urlOf(site));
    expect((await refused).failure().errorText).toBe('net::ERR_BLOCKED_BY_RESPONSE');
    expect(await other.evaluate(() => [localStorage.length, document.cookie])).toEqual([0, '']);
    await expect(other.evaluate((url) => fetch(url), `${origin}/api/listModels`)).rejects.toThrow(
      'Failed to fetch',
    );
    await other.close();
    await closeServer(site);
  });

  test("a unit's detail and log are one click from the graph, and a charm's text stays text", async () => {
    await link(page, 'shop').click();
    await link(page, 'unit db/0, active').click();
    await page.getByRole('log').getByText(SHOWN).waitFor();
    const panel = page.getByRole('complementary', { name: 'unit db/0' });
    expect(await panel.getByText(SHOWN).count()).toBe(2);
    expect(await page.locator('main').locator('img, b').count()).toBe(0);
    await expectAccessible(page);
  });

  test('the graph and the log follow the model by themselves', async () => {
    await page.reload();
    await link(page, 'application web, blocked').waitFor();
    expect(await page.locator('.edge').count()).toBe(0);
    await wisp.client.call('integrate', { model: 'shop', endpoints: ['web', 'db'] });
    await link(page, 'application web, active').waitFor();
    expect(await page.locator('.edge').count()).toBe(1);
    await page.getByRole('log').getByText('a client has come').waitFor();
    expect(await page.getByRole('log').getByText(SHOWN).count()).toBe(1);
  });

  test('the keyboard alone reaches a unit, and Escape leads back', async () => {
    const focused = () =>
      page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
    async function tabTo(name) {
      for (let presses = 0; (await focused()) !== name; presses++) {
        if (presses === 30) throw new Error(`Tab does not reach ${name}`);
        await page.keyboard.press('Tab');
      }
    }
    await page.keyboard.press('Escape');
    await page.getByRole('complementary', { name: 'Summary' }).waitFor();
    await tabTo('application web, active');
    await page.keyboard.press('Enter');
    await expect.poll(focused).toBe('application web');
    await tabTo('web/0');
    await page.keyboard.press('Enter');
    await expect.poll(focused).toBe('unit web/0');
    await page.keyboard.press('Escape');
    await expect.poll(focused).toBe('application web, active');
  });

  test('a teardown shows its phase, deadline and blockers, and a copied command ends it', async () => {
    await wisp.client.call('destroyModel', { model: 'shop', timeoutMs: 20 * 60_000 });
    await link(page, 'Teardown').click();
    const unit = page.getByRole('listitem').filter({ hasText: 'hook "stop" failed' });
    await refreshUntil(page, unit);
    const path = await unit.locator('> .headline strong').allInnerTexts();
    expect(path).toEqual(['model shop', 'application db', 'unit db/0']);
    expect(await unit.last().innerText()).toContain(SHOWN);
    expect(await page.locator('[aria-current=step]').innerText()).toContain('Running teardown hooks');
    const left = await page.getByRole('timer').innerText();
    expect(left).toMatch(/^(20|1\d)m/);
    await expect.poll(() => page.getByRole('timer').innerText()).not.toBe(left);
    await expectAccessible(page);

    await page.getByRole('button', { name: /^Copy.*--no-retry/ }).click();
    await page.getByRole('button', { name: /^Copied/ }).waitFor();
    const [program, ...words] = (await page.evaluate(() => navigator.clipboard.readText())).split(' ');
    expect([program, ...words.toSorted()]).toEqual([
      'wisp',
      '--no-retry',
      '-m',
      'db/0',
      'resolved',
      'test:shop',
    ]);
    await wisp.ok(words);
    await refreshUntil(page, page.getByText('The model has been destroyed'));
  });

  test('it says when the controller cannot be reached, keeps what it knew, and follows it to another port', async () => {
    await wisp.crash();
    await refreshUntil(page, page.getByRole('alert').getByText('wisp start-controller test'));
    expect(await page.getByRole('alert').innerText()).toMatch(/cannot be reached.*What you see is from/s);
    expect(await page.getByText('The model has been destroyed').count()).toBe(1);
    const [port] = await freePorts(1);
    await wisp.ok(`start-controller test --port ${port}`);
    await refreshUntil(page, page.locator('main:not(:has([role=alert]))'));
  });

  test("a destroyed model's tab notices a new model of that name by itself", async () => {
    await wisp.ok('add-model shop');
    const keeper = charms.write('keeper', {
      metadata: { storage: { data: { type: 'filesystem' } } },
      hooks: {
        start: 'status-set active',
        stop: 'if flag failed; then await_flag mended; else touch "$SHARED/flag.failed"; echo it is jammed; exit 7; fi',
      },
    });
    await wisp.ok(['deploy', keeper]);
    await wisp.ok(['deploy', charms.write('other', { hooks: { start: 'status-set active' } })]);
    await link(page, 'Graph').click();
    await refreshUntil(page, link(page, 'Units 2'));
    await expectVerdict(page, 'ok active', []);
  });

  test("a slow hook's last failure stays in view during its retry, and so does a volume that will not go", async () => {
    const { location } = (await wisp.json('storage')).storage['data/0'];
    execFileSync('chattr', ['+i', location]);
    onTestFinished(() => spawnSync('chattr', ['-i', location]));
    await wisp.ok('remove-application keeper --destroy-storage --no-prompt');
    await page.getByRole('link', { name: /^Teardown/ }).click();
    await refreshUntil(page, page.getByText('has been running again'));
    const shown = await page.locator('details[open]').innerText();
    expect(shown).toMatch(/Exit code\s+7.*it is jammed.*Mend what makes the hook fail/s);
    const commands = await page.locator('.commands code').allTextContents();
    expect(commands.length).toBeGreaterThan(0);
    expect(commands.filter((command) => !command.includes(' test:shop'))).toEqual([]);

    charms.raise('mended');
    await link(page, 'Graph').click();
    await refreshUntil(page, page.getByRole('listitem').filter({ hasText: 'storage data/0' }));
    await refreshUntil(page, link(page, 'Units 1'));
    await expectVerdict(page, 'fault error', [/storage data\/0\s+error.*not permitted/s]);
    await expectAccessible(page);
    await page.getByRole('link', { name: 'storage data/0' }).click();
    const facts = await page.getByRole('complementary', { name: 'storage data/0' }).innerText();
    expect(facts).toMatch(/Kind\s+filesystem\s+Pool\s+directory\s+Persistent\s+Yes/);
    await link(page, 'Graph').click();
    execFileSync('chattr', ['-i', location]);
    await expectVerdict(page, 'ok active', []);
  });

  test('Ctrl-C ends it and leaves no file, and the page says so', async () => {
    expect((await command.interrupt()).code).toBe(0);
    expect(existsSync(dirname(opened))).toBe(false);
    await refreshUntil(
      page,
      page.getByRole('alert').getByText('The command that served this page has ended'),
    );
    const origins = requested.filter((url) => !url.startsWith('file:')).map((url) => new URL(url).origin);
    expect([...new Set(origins)]).toEqual([new URL(firstLink).origin]);
  });
}
