import type { Command } from 'commander';
import { readAll } from '../../shared/contract/api/paging.ts';
import type { OfferInfo } from '../../shared/contract/api/schemas/offer.ts';
import { applicationName } from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import {
  type Connection,
  type ControllerOptions,
  connect,
  connectToModel,
  controllerOption,
  type ModelOptions,
  modelNameOf,
  modelOption,
} from '../connection.ts';
import { valid } from '../input/values.ts';
import { type OfferedEndpoints, offeredEndpoints } from '../offer/endpoints.ts';
import { agreed, agreedModel, lookUpOffer } from '../offer/lookup.ts';
import {
  looksLikeOfferUrl,
  OFFER_URL_FORM,
  offerUrl,
  type PartialOfferUrl,
  partialOfferUrl,
} from '../offer/url.ts';
import { type FormatOptions, formatOption, printAs } from '../output/format.ts';
import { print } from '../output/print.ts';
import { foundOfferLines, modelOfferLines, offerData, oneOfferLines } from '../views/offers.ts';

export function addOfferCommands(program: Command): void {
  defineCommand(program, {
    name: 'offer',
    action: 'offer',
    summary: "let other models relate to an application's endpoints",
    details: 'Offering again under the same name may add endpoints.',
    examples: ['offer store:db', 'offer data.mysql:database,metrics hosted-mysql'],
  })
    .argument('<endpoints>', '[model.]application:endpoint[,endpoint]', offeredEndpoints)
    .argument('[name]', "the offer's name (default: the application's)", valid(applicationName))
    .addOption(modelOption())
    .addOption(controllerOption())
    .action(addOffer);

  defineCommand(program, {
    name: 'offers',
    aliases: ['list-offers'],
    action: 'list offers',
    summary: "list a model's offers and their consumers",
    details: 'A consumer that has missed several polls is marked as stale.',
    examples: ['offers', 'offers --interface mysql'],
  })
    .argument('[name]', 'only offers whose name holds this text')
    .addOption(modelOption())
    .option('--application <name>', 'only offers of this application', valid(applicationName))
    .option('--interface <name>', 'only offers with this interface')
    .addOption(formatOption())
    .action(listOffers);

  defineCommand(program, {
    name: 'show-offer',
    action: 'show offer',
    summary: "show an offer's endpoints, users and consumers",
    examples: ['show-offer prod:admin/data.store', 'show-offer store'],
  })
    .argument('<offer>', `${OFFER_URL_FORM}, or the name of an offer in the model`)
    .addOption(modelOption())
    .addOption(controllerOption())
    .addOption(formatOption())
    .action(showOffer);

  defineCommand(program, {
    name: 'find-offers',
    action: 'find offers',
    summary: 'list the offers on a controller that you may see',
    examples: ['find-offers', 'find-offers prod: --interface mysql', 'find-offers admin/data'],
  })
    .argument('[url]', `any part of ${OFFER_URL_FORM}`, partialOfferUrl)
    .addOption(controllerOption())
    .option('--interface <name>', 'only offers with this interface')
    .option('--offer <text>', 'only offers whose name holds this text')
    .addOption(formatOption())
    .action(findOffers);
}

interface OfferFilter {
  offer?: string | undefined;
  application?: string;
  interface?: string;
}

async function addOffer(
  { application, endpoints, ...given }: OfferedEndpoints,
  name: string | undefined,
  options: ModelOptions & ControllerOptions,
): Promise<void> {
  const { client, controller, model } = await connectToModel(agreedModel(options, given.model));
  const offer = await client.call('addOffer', { model, application, endpoints, name });
  const offered = offer.endpoints.map((endpoint) => endpoint.name).join(',');
  print(`Offered ${application}:${offered} at ${controller.name}:${offer.url}`);
}

async function readOffers(
  { client }: Connection,
  model: string | undefined,
  filter: OfferFilter,
): Promise<OfferInfo[]> {
  const offers = await readAll((cursor) => client.call('findOffers', { model, cursor }));
  return offers.filter(
    ({ name, application, endpoints }) =>
      name.includes(filter.offer ?? '') &&
      application === (filter.application ?? application) &&
      endpoints.some((endpoint) => endpoint.interface === (filter.interface ?? endpoint.interface)),
  );
}

function dataByUrl(offers: OfferInfo[], store: string): object {
  return Object.fromEntries(offers.map((offer) => [`${store}:${offer.url}`, offerData(offer, store)]));
}

async function listOffers(
  name: string | undefined,
  options: ModelOptions & OfferFilter & FormatOptions,
): Promise<void> {
  const connection = await connectToModel(options.model);
  const model = await connection.client.call('showModel', { model: connection.model });
  const offers = await readOffers(connection, model.name, { ...options, offer: name });
  const data = offers.map((offer) => [offer.name, offerData(offer, connection.controller.name)]);
  await printAs(options.format, Object.fromEntries(data), () =>
    offers.length > 0 ? modelOfferLines(offers, Date.now()) : [`No offers found in model "${model.name}".`],
  );
}

async function showOffer(
  text: string,
  options: ModelOptions & ControllerOptions & FormatOptions,
): Promise<void> {
  const url = looksLikeOfferUrl(text) ? offerUrl(text) : undefined;
  const name = url?.offer ?? valid(applicationName)(text);
  const choice = agreedModel(options, url);
  const model = url?.model ?? (await modelNameOf(choice));
  const { offer, controller } = await lookUpOffer({ ...choice, model, offer: name });
  await printAs(options.format, dataByUrl([offer], controller.name), () =>
    oneOfferLines(offer, controller.name, Date.now()),
  );
}

async function findOffers(
  url: PartialOfferUrl | undefined,
  options: ControllerOptions & OfferFilter & FormatOptions,
): Promise<void> {
  const connection = await connect(agreed('controller', url?.controller, options.controller));
  const store = connection.controller.name;
  const offers = (await readOffers(connection, url?.model, options)).filter(
    ({ owner, name }) => owner === (url?.owner ?? owner) && name === (url?.offer ?? name),
  );
  await printAs(options.format, dataByUrl(offers, store), () =>
    offers.length > 0 ? foundOfferLines(offers, store) : [`No offers found on controller "${store}".`],
  );
}
