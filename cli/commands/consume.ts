import type { Command } from 'commander';
import { applicationName } from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelOptions, modelOption } from '../connection.ts';
import { valid } from '../input/values.ts';
import { consumeOffer } from '../offer/consume.ts';
import { lookUpOffer } from '../offer/lookup.ts';
import { OFFER_URL_FORM, type OfferUrl, offerUrl } from '../offer/url.ts';

export function addConsumeCommand(program: Command): void {
  defineCommand(program, {
    name: 'consume',
    action: 'consume',
    summary: 'add an offer to a model as a SAAS, which applications can then relate to',
    details:
      "This client must be registered with the offer's controller. Only a controller admin may consume from a controller for the first time.",
    examples: ['consume admin/data.store', 'consume prod:data.store prod-store'],
  })
    .argument('<url>', OFFER_URL_FORM, offerUrl)
    .argument('[alias]', "its name in this model (default: the offer's)", valid(applicationName))
    .addOption(modelOption())
    .action(consume);
}

async function consume(url: OfferUrl, alias: string | undefined, options: ModelOptions): Promise<void> {
  const consumer = await connectToModel(options.model);
  await consumeOffer(consumer, await lookUpOffer(url, consumer.controller.name), alias ?? url.offer);
}
