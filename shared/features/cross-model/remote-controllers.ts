import type { Parsed } from '../../contract/api/routes/index.ts';
import type { Page } from '../../contract/api/schemas/common.ts';
import type { RemoteControllerInfo } from '../../contract/api/schemas/offer.ts';
import { WispError } from '../../contract/errors.ts';
import { isoTime, listed } from '../../contract/text/words.ts';
import type { Change } from '../../kernel/change.ts';
import type { KeyedContext } from '../../kernel/context.ts';
import { type PageRequest, readOne, readPage, readRange } from '../../kernel/store/reading.ts';
import type { Store } from '../../kernel/store/store.ts';
import { models } from '../../records/entities/model.ts';
import {
  markPollDue,
  pollRecords,
  type RemoteController,
  referencesTo,
  remoteControllers,
} from '../../records/entities/remote-controller.ts';
import type { User } from '../../records/entities/user.ts';
import { accessTo } from '../models/access.ts';
import { checkAddress, meet } from './peer.ts';

/** Lists the remote controllers that the user's models consume offers from. */
export async function listRemoteControllers(
  store: Store,
  user: User,
  request: PageRequest,
): Promise<Page<RemoteControllerInfo>> {
  const { items, next } = await readPage(store, remoteControllers.range(), request);
  const readable = (await readRange(store, models.range())).filter((model) => accessTo(model, user));
  const uuids = new Set(readable.map(({ uuid }) => uuid));
  const described = await Promise.all(items.map((controller) => describeController(store, controller)));
  const own = described.map((info) => ({
    ...info,
    consumers: info.consumers.filter(({ modelUuid }) => uuids.has(modelUuid)),
  }));
  return { items: own.filter(({ consumers }) => consumers.length > 0), next };
}

export async function describeController(
  store: Store,
  { uuid, name, url }: RemoteController,
): Promise<RemoteControllerInfo> {
  const [references, record] = await Promise.all([
    readRange(store, referencesTo(uuid)),
    readOne(store, pollRecords.key(uuid)),
  ]);
  return {
    uuid,
    name,
    url,
    consumers: references
      .map(({ model, modelName, saas }) => ({ model: modelName, modelUuid: model, saas }))
      .sort((left, right) => `${left.model} ${left.saas}`.localeCompare(`${right.model} ${right.saas}`)),
    lastPoll: isoTime(record?.lastPollAt),
    lastError: record?.problem && { ...record.problem, since: isoTime(record.problem.since) },
    nextPoll: isoTime(record?.nextPollAt),
  };
}

/** Changes a remote controller's address. Its key stays pinned, so the same controller must answer at the new address. */
export async function moveController(
  change: Change,
  context: KeyedContext,
  request: Parsed<'updateRemoteController'>,
): Promise<RemoteController> {
  const url = checkAddress(context, request.url);
  const all = await change.list(remoteControllers.range());
  const [only, ...others] = all.filter(({ uuid, name }) => [uuid, name].includes(request.controller));
  if (!only) {
    const hint = 'Run "wisp remote-controllers" to list them.';
    throw new WispError('not-found', `remote controller "${request.controller}" not found`, hint);
  }
  if (others.length > 0) {
    const hint = `Give its UUID: ${listed([only, ...others].map(({ uuid }) => uuid))}.`;
    throw new WispError(
      'invalid-request',
      `several remote controllers are named "${request.controller}"`,
      hint,
    );
  }
  const moved = { ...only, url };
  await meet(moved);
  change.put(remoteControllers.key(moved.uuid), moved);
  markPollDue(change, moved.uuid);
  return moved;
}
