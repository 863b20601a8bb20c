import { WispError } from '../errors.ts';
import { compareNames } from '../text/order.ts';
import { WISP_VERSION } from '../version.ts';

/** Throws if a controller of this release would take the place of a newer one. */
export function refuseDowngrade(running: string): void {
  if (compareNames(running, WISP_VERSION) <= 0) return;
  throw new WispError(
    'refused',
    `it runs Wisp ${running}, and this client is ${WISP_VERSION}`,
    'An older release may not read what a newer one stored. Upgrade this client first.',
  );
}
