import type { Command } from 'commander';
import { applicationName } from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { type ControllerOptions, controllerOption } from '../connection.ts';
import { addPromptOptions } from '../input/prompt.ts';
import { each, valid } from '../input/values.ts';
import { agreedModel, lookUpOffer } from '../offer/lookup.ts';
import { looksLikeOfferUrl, OFFER_URL_FORM, offerUrl } from '../offer/url.ts';
import { addRemovalOptions, type RemovalOptions } from '../removal/options.ts';
import { removeTargets } from '../removal/remove.ts';

export function addRemoveOfferCommands(program: Command): void {
  const saas = defineCommand(program, {
    name: 'remove-saas',
    action: 'remove SAAS',
    summary: 'stop consuming offers, and remove their relations',
    details:
      'It waits until the offering controller has been told. With --force it does not need that controller.',
    examples: ['remove-saas store --until-gone', 'remove-saas store --force'],
  }).argument('<names...>', 'their names in the model', each(valid(applicationName)));
  addRemovalOptions(saas)
    .option('--no-prompt', 'accepted for scripts; this command never asks')
    .action(removeSaas);

  const offer = defineCommand(program, {
    name: 'remove-offer',
    action: 'remove offer',
    summary: 'remove offers of one model',
    details: 'An offer that is in use needs --force, which asks first and ends its relations.',
    examples: ['remove-offer store', 'remove-offer prod:admin/data.store --force --no-prompt'],
  })
    .argument('<offers...>', `each as ${OFFER_URL_FORM}, or its name in the model`)
    .addOption(controllerOption());
  addPromptOptions(addRemovalOptions(offer)).action(removeOffers);
}

function removeSaas(names: string[], options: RemovalOptions): Promise<void> {
  return removeTargets(
    names.map((id) => ({ kind: 'saas', id })),
    { ...options, prompt: false },
  );
}

async function removeOffers(texts: string[], options: RemovalOptions & ControllerOptions): Promise<void> {
  const urls = texts.filter(looksLikeOfferUrl).map(offerUrl);
  const names = texts.map((text) =>
    looksLikeOfferUrl(text) ? offerUrl(text).offer : valid(applicationName)(text),
  );
  const model = agreedModel(options, ...urls);
  const owned = urls.find(({ owner }) => owner !== undefined);
  if (owned) await lookUpOffer(owned, model?.controller);
  await removeTargets(
    names.map((id) => ({ kind: 'offer', id })),
    { ...options, model, prompt: options.prompt && options.force === true },
  );
}
