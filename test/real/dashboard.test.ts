// The dashboard in Chromium. One file, so that all parts share a browser.

import { afterAll, beforeAll, describe } from 'vitest';
import { closeChromium, launchChromium } from './dashboard/chromium.ts';
import { largeEstate } from './dashboard/large-estate.ts';
import { nothingHidden } from './dashboard/nothing-hidden.ts';
import { throughTheCli } from './dashboard/through-the-cli.ts';

beforeAll(launchChromium);
afterAll(closeChromium);

describe('`wisp dashboard` on a local controller with real agents', throughTheCli);
describe('a controller with a large model, a remote controller and leftovers', largeEstate);
describe('a model that is not well', nothingHidden);
