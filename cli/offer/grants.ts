import type { OfferAccess } from '../../shared/contract/api/schemas/offer.ts';
import { print } from '../output/print.ts';
import { forEachTarget } from '../targets.ts';
import { agreed, lookUpOffer } from './lookup.ts';
import { offerUrl } from './url.ts';

export interface OfferGrant {
  user: string;
  access: OfferAccess;
  controller: string | undefined;
}

export async function changeOfferAccess(
  change: 'grant' | 'revoke',
  { user, access, controller }: OfferGrant,
  targets: string[],
): Promise<void> {
  const urls = [...new Set(targets)].map(offerUrl);
  for (const url of urls) agreed('controller', url.controller, controller);
  await forEachTarget(`${change} access`, urls, async (url) => {
    const { client, offer, prefix } = await lookUpOffer(url, controller);
    const now = await client.call(`${change}Offer`, { model: url.model, offer: url.offer, user, access });
    print(`${user} has ${now.access ?? 'no'} access to offer "${prefix}${offer.url}".`);
  });
}
