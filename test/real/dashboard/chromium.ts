import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { expect } from 'vitest';
import { requireProgram } from '../../support/programs.ts';

const OFFLINE = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

let browser;

export async function launchChromium() {
  browser = await chromium.launch({ executablePath: requireProgram('chromium'), args: OFFLINE });
}

export const closeChromium = () => browser?.close();

/** A page in a new profile. `faults` gathers its uncaught errors and all that its policy had to refuse. */
export async function newPage() {
  const context = await browser.newContext({
    viewport: { width: 1440, height: 860 },
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => {
    if (/Content Security Policy|Trusted/.test(message.text())) faults.push(message.text());
  });
  return { page, faults };
}

export const link = (scope, name) => scope.getByRole('link', { name, exact: true });

/** The page's pauses grow while nothing changes, so a test that is not about them asks at once. */
export async function refreshUntil(page, locator) {
  await expect
    .poll(
      async () => {
        await page.getByRole('button', { name: 'Refresh' }).click();
        return locator.count();
      },
      { interval: 250 },
    )
    .toBeGreaterThan(0);
}

/** Waits for a model's tone and label, such as `fault error`, and for these things alone to need attention. */
export async function expectVerdict(page, verdict, problems) {
  const [tone, label] = verdict.split(' ');
  await refreshUntil(page, page.locator(`.heading .status.${tone}`, { hasText: new RegExp(`^${label}$`) }));
  const summary = page.getByRole('complementary', { name: 'Summary' });
  expect(await summary.getByRole('listitem').allInnerTexts()).toEqual(
    problems.map((each) => expect.stringMatching(each)),
  );
  expect(await summary.getByText('Nothing needs attention').count()).toBe(problems.length > 0 ? 0 : 1);
}

/** Runs all of axe's rules, and that of contrast again in the dark theme. */
export async function expectAccessible(page) {
  if (!(await page.evaluate('Boolean(window.axe)'))) await page.evaluate(axe.source);
  for (const [colorScheme, only] of [
    ['dark', { runOnly: ['color-contrast'] }],
    ['light', {}],
  ]) {
    await page.emulateMedia({ colorScheme });
    const options = { ...only, resultTypes: ['violations'], preload: false };
    const { violations } = await page.evaluate((given) => window.axe.run(given), options);
    expect(
      violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
      colorScheme,
    ).toEqual([]);
  }
}
