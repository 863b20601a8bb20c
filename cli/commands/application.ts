import type { Command } from 'commander';
import { cidr } from '../../shared/contract/api/schemas/exposure.ts';
import { applicationName, endpointReference } from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelOptions, modelOption } from '../connection.ts';
import { UsageError } from '../errors.ts';
import { addUnitOptions, checkUnitOptions, describeUnits, type UnitOptions } from '../flags/units.ts';
import { listOf, valid } from '../input/values.ts';
import { integrateWithOffer } from '../offer/consume.ts';
import { looksLikeOfferUrl, OFFER_URL_FORM, type OfferUrl, offerUrlWithEndpoint } from '../offer/url.ts';
import { print } from '../output/print.ts';

export function addApplicationCommands(program: Command): void {
  const addUnitCommand = defineCommand(program, {
    name: 'add-unit',
    action: 'add units',
    summary: 'add units to an application',
    examples: ['add-unit store -n 2', 'add-unit store --to 3'],
  }).argument('<application>', 'the application', valid(applicationName));
  addUnitOptions(addUnitCommand, 1).action(addUnit);

  defineCommand(program, {
    name: 'integrate',
    aliases: ['relate'],
    action: 'integrate',
    summary: 'relate two applications, or an application and an offer',
    details:
      'Endpoints may be left out when only one pair matches. An offer is consumed first, unless the model already has it.',
    examples: [
      'integrate client store',
      'integrate web:db mysql:database',
      'integrate client prod:admin/data.store',
    ],
  })
    .argument('<first>', `application[:endpoint], or ${OFFER_URL_FORM}[:endpoint]`, relationEnd)
    .argument('<second>', 'the same', relationEnd)
    .addOption(modelOption())
    .option(
      '--via <cidrs>',
      "with an offer, the subnets that this side's traffic comes from, as behind NAT",
      listOf(valid(cidr)),
    )
    .action(integrate);
}

async function addUnit(application: string, options: UnitOptions): Promise<void> {
  checkUnitOptions(options);
  const { client, model } = await connectToModel(options.model);
  const { numUnits, to, attachStorage } = options;
  const { units } = await client.call('addUnits', { model, application, count: numUnits, to, attachStorage });
  print(`Added ${describeUnits(units)}.`);
}

type RelationEnd = string | OfferUrl;

function relationEnd(text: string): RelationEnd {
  return looksLikeOfferUrl(text) ? offerUrlWithEndpoint(text) : valid(endpointReference)(text);
}

async function integrate(
  first: RelationEnd,
  second: RelationEnd,
  { model, via }: ModelOptions & { via?: string[] },
): Promise<void> {
  const [local, other] = typeof first === 'string' ? [first, second] : [second, first];
  if (typeof local !== 'string')
    throw new UsageError('two offers cannot be related; one end must be in the model');
  const connection = await connectToModel(model);
  const relation =
    typeof other === 'string'
      ? await connection.client.call('integrate', { model: connection.model, endpoints: [local, other], via })
      : await integrateWithOffer(connection, local, other, via);
  if (relation)
    print(`Integrated ${relation.provider} with ${relation.requirer}, as relation ${relation.id}.`);
}
