import type { Command } from 'commander';
import { readAll, readStatus } from '../../shared/contract/api/paging.ts';
import type { RelationBag } from '../../shared/contract/api/routes/application.ts';
import { parseConstraints } from '../../shared/contract/api/schemas/constraints.ts';
import type { ModelStatus, RelationStatus } from '../../shared/contract/api/schemas/status.ts';
import { hasCode } from '../../shared/contract/errors.ts';
import { own } from '../../shared/contract/lists.ts';
import { applicationName, applicationOf, endpointName, unitName } from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelConnection, type ModelOptions, modelOption } from '../connection.ts';
import { CommandError } from '../errors.ts';
import { each, valid } from '../input/values.ts';
import { type DataFormat, type FormatOptions, formatOption, printData } from '../output/format.ts';
import { warn } from '../output/print.ts';
import { listUnits, type PlacedUnit, requireUnit } from '../views/units.ts';

type ShowOptions = ModelOptions & FormatOptions<DataFormat>;
type RelationFilter = { endpoint?: string; relatedUnit?: string; app?: true };

export function addShowCommands(program: Command): void {
  defineCommand(program, {
    name: 'show-application',
    action: 'show application',
    summary: 'show applications and SAAS in brief',
    examples: ['show-application store'],
  })
    .argument('<names...>', 'the applications', each(valid(applicationName)))
    .addOption(modelOption())
    .addOption(formatOption(['yaml', 'json']))
    .action(showApplications);

  defineCommand(program, {
    name: 'show-unit',
    action: 'show unit',
    summary: 'show units with the data of their relations',
    details: 'Relation data needs write access to the model.',
    examples: ['show-unit client/0', 'show-unit client/0 --endpoint db --app'],
  })
    .argument('<units...>', 'the units')
    .addOption(modelOption())
    .addOption(formatOption(['yaml', 'json']))
    .option('--endpoint <name>', "only this endpoint's relations", valid(endpointName))
    .option('--related-unit <unit>', "only this related unit's data", valid(unitName))
    .option('--app', "only the applications' data")
    .action(showUnits);
}

async function showApplications(names: string[], options: ShowOptions): Promise<void> {
  const connection = await connectToModel(options.model);
  const status = await readStatus(connection.client, connection.model);
  const entries = names.map(async (name) => [name, await describeApplication(connection, status, name)]);
  await printData(options.format, Object.fromEntries(await Promise.all(entries)));
}

/** Wisp has no spaces, so every endpoint is bound to `alpha`, Juju's default space. */
async function describeApplication(
  { client, model }: ModelConnection,
  status: ModelStatus,
  name: string,
): Promise<object> {
  const saas = own(status['application-endpoints'] ?? {}, name);
  if (saas) return { principal: true, exposed: false, remote: true, life: saas.life ?? 'alive' };
  const application = own(status.applications, name);
  if (!application)
    throw new CommandError(`application "${name}" not found in model "${model}"`, 'See "wisp status".');
  const [{ description }, { constraints }] = await Promise.all([
    client.call('getCharm', { model, application: name }),
    client.call('getConstraints', { model, application: name }),
  ]);
  const { base } = application;
  const endpoints = [
    ...description.endpoints.map((endpoint) => endpoint.name),
    ...(description.extraBindings ?? []),
  ];
  return {
    charm: application['charm-name'],
    base: base && `${base.name}@${base.channel}`,
    channel: application['charm-channel'],
    constraints: parseConstraints(constraints),
    principal: !description.subordinate,
    exposed: application.exposed,
    'exposed-endpoints': application['exposed-endpoints'],
    remote: false,
    life: application.life ?? 'alive',
    'endpoint-bindings': Object.fromEntries(['', ...endpoints].map((endpoint) => [endpoint, 'alpha'])),
  };
}

async function showUnits(names: string[], options: ShowOptions & RelationFilter): Promise<void> {
  const connection = await connectToModel(options.model);
  const status = await readStatus(connection.client, connection.model);
  const documents: Record<string, object> = {};
  for (const unit of names.map((name) => requireUnit(status, name))) {
    const application = status.applications[applicationOf(unit.name)];
    documents[unit.name] = {
      'workload-version': application?.version,
      machine: unit.machine,
      'opened-ports': unit['open-ports'] ?? [],
      'public-address': unit['public-address'],
      charm: unit['upgrading-from'] ?? application?.charm,
      leader: unit.leader ?? false,
      life: unit['juju-status'].life ?? 'alive',
      'provider-id': unit['provider-id'],
      address: unit.address,
      'relation-info': await describeRelations(connection, status, unit, options).catch(withoutAccess),
    };
  }
  await printData(options.format, documents);
}

function withoutAccess(error: unknown): undefined {
  if (!hasCode(error, 'forbidden')) throw error;
  warn('relation data is left out, because it needs write access to the model');
}

async function describeRelations(
  { client, model }: ModelConnection,
  status: ModelStatus,
  unit: PlacedUnit,
  filter: RelationFilter,
): Promise<object[] | undefined> {
  const described: object[] = [];
  for (const relation of status.relations) {
    const ends = endsOf(relation, unit);
    if (!ends || (filter.endpoint ?? ends.endpoint) !== ends.endpoint) continue;
    if (filter.relatedUnit && applicationOf(filter.relatedUnit) !== ends.related) continue;
    const bags = await readAll((cursor) =>
      client.call('listRelationData', { model, relation: relation.id, cursor }),
    );
    const local = bags.find(({ owner }) => owner === unit.name);
    const visible = relation.type === 'subordinate' ? containerOf(status, unit) : undefined;
    const related = bags
      .filter(({ owner, member }) => member && owner !== unit.name && applicationOf(owner) === ends.related)
      .filter(({ owner }) => (filter.relatedUnit ?? owner) === owner && (visible?.includes(owner) ?? true));
    described.push({
      'relation-id': relation.id,
      endpoint: ends.endpoint,
      'cross-model': own(status.applications, ends.related) ? undefined : true,
      'related-endpoint': ends.relatedEndpoint,
      'application-data': bags.find(({ owner }) => owner === ends.related)?.data ?? {},
      ...(!filter.app && {
        'local-unit': unitData(local),
        'related-units': Object.fromEntries(related.map((bag) => [bag.owner, unitData(bag)])),
      }),
    });
  }
  return described.length > 0 ? described : undefined;
}

function endsOf(
  { provider, requirer }: RelationStatus,
  { name }: PlacedUnit,
): { endpoint: string; related: string; relatedEndpoint: string } | undefined {
  const prefix = `${applicationOf(name)}:`;
  const [near, far] = provider.startsWith(prefix) ? [provider, requirer] : [requirer, provider];
  const [related = '', relatedEndpoint = ''] = far.split(':');
  return near.startsWith(prefix)
    ? { endpoint: near.slice(prefix.length), related, relatedEndpoint }
    : undefined;
}

/** A principal and its subordinates see only each other. */
function containerOf(status: ModelStatus, unit: PlacedUnit): string[] {
  const principalOf = ({ name, principal }: PlacedUnit): string => principal ?? name;
  return listUnits(status).flatMap((other) => (principalOf(other) === principalOf(unit) ? [other.name] : []));
}

function unitData(bag: RelationBag | undefined): object {
  return { 'in-scope': bag?.member ?? false, data: bag?.data ?? {} };
}
