// Every kind of record in the table. A new collection is declared beside its type, and listed here.

import { singletons } from '../kernel/identity.ts';
import { leases, marks } from '../kernel/marks.ts';
import { requests } from '../kernel/requests.ts';
import type { Collection, ModelCollection } from '../kernel/store/collection.ts';
import type { ItemKey } from '../kernel/store/store.ts';
import { annotations } from './entities/annotations.ts';
import {
  applicationStatuses,
  applications,
  configs,
  descriptions,
  retiredConfigs,
  retiredDescriptions,
  unitOrders,
} from './entities/application.ts';
import { clouds, credentials } from './entities/cloud.ts';
import { hostEntries } from './entities/enrolled-host.ts';
import { events } from './entities/event.ts';
import { leaderSettings, leaders } from './entities/leader.ts';
import { logBatches, shipments } from './entities/log.ts';
import { connections, machines, presences } from './entities/machine.ts';
import { modelNames, models } from './entities/model.ts';
import { consumerPresences, consumers, offers } from './entities/offer.ts';
import { relations } from './entities/relation.ts';
import { bags, seenPages, stamps } from './entities/relation-data.ts';
import { pollRecords, references, remoteControllers } from './entities/remote-controller.ts';
import { leftoverIndex, resources } from './entities/resource.ts';
import { saases, syncedRevisions } from './entities/saas.ts';
import { contents, secrets } from './entities/secret.ts';
import { holderRecords, secretStamps } from './entities/secret-holder.ts';
import { sequences } from './entities/sequences.ts';
import { storages } from './entities/storage.ts';
import { storagePools } from './entities/storage-pool.ts';
import { operations, taskLogs, taskOutputs, taskProgress } from './entities/task.ts';
import { tokens } from './entities/token.ts';
import { charmStates, earlierHistories, histories, units } from './entities/unit.ts';
import { charmResourceFiles, uploads } from './entities/upload.ts';
import { users } from './entities/user.ts';

/** What belongs to the whole controller. */
export const CONTROLLER_COLLECTIONS: Record<string, Collection<unknown>> = {
  clouds,
  credentials,
  events,
  hostEntries,
  leases,
  leftoverIndex,
  marks,
  modelNames,
  models,
  pollRecords,
  references,
  remoteControllers,
  requests,
  singletons,
  tokens,
  users,
};

/** What belongs to one model. */
export const MODEL_COLLECTIONS: Record<string, ModelCollection<unknown>> = {
  annotations,
  applicationStatuses,
  applications,
  bags,
  charmResourceFiles,
  charmStates,
  uploads,
  configs,
  connections,
  consumerPresences,
  consumers,
  contents,
  descriptions,
  histories,
  earlierHistories,
  holderRecords,
  leaderSettings,
  leaders,
  logBatches,
  machines,
  offers,
  operations,
  presences,
  relations,
  resources,
  retiredConfigs,
  retiredDescriptions,
  saases,
  secretStamps,
  secrets,
  seenPages,
  sequences,
  shipments,
  stamps,
  storagePools,
  storages,
  syncedRevisions,
  taskLogs,
  taskOutputs,
  taskProgress,
  unitOrders,
  units,
};

/** The name of the collection that an item is in. */
export function collectionOf(key: ItemKey): string | undefined {
  const all = Object.entries({ ...CONTROLLER_COLLECTIONS, ...MODEL_COLLECTIONS });
  return all.find(([, collection]) => collection.contains(key))?.[0];
}
