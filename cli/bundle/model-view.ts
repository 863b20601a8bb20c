import pMap from 'p-map';
import { readAll } from '../../shared/contract/api/paging.ts';
import { readDefaultBase } from '../charm/default-base.ts';
import type { ModelConnection } from '../connection.ts';
import type { DeployedApplication, ModelView } from './facts.ts';

const CALLS_AT_ONCE = 4;

export async function readModelView(connection: ModelConnection, signal: AbortSignal): Promise<ModelView> {
  const { client, model } = connection;
  const [layout, annotated, offers, defaultBase] = await Promise.all([
    client.call('layout', { model }, signal),
    readAll((cursor) => client.call('listAnnotations', { model, cursor }, signal)),
    readAll((cursor) => client.call('findOffers', { model, cursor }, signal)),
    readDefaultBase(connection, signal),
  ]);
  const applications = await pMap(
    Object.entries(layout.applications),
    async ([application, laidOut]): Promise<[string, DeployedApplication]> => {
      const [charm, { settings }] = await Promise.all([
        client.call('getCharm', { model, application }, signal),
        client.call('getConfig', { model, application }, signal),
      ]);
      const set = Object.entries(settings).flatMap(([name, { source, value }]) =>
        source === 'user' && value !== undefined ? [[name, value]] : [],
      );
      return [application, { ...laidOut, charm, config: Object.fromEntries(set) }];
    },
    { concurrency: CALLS_AT_ONCE },
  );
  const annotations: ModelView['annotations'] = { application: {}, machine: {} };
  for (const { kind, id, values } of annotated) annotations[kind][id] = values;
  return {
    ...layout,
    applications: Object.fromEntries(applications),
    defaultBase,
    annotations,
    grants: Object.fromEntries(offers.map(({ name, users }) => [name, users])),
  };
}
