import { timingSafeEqual } from 'node:crypto';
import pMap from 'p-map';
import type { Challenge, Check, CheckResult } from '../../contract/api/schemas/remote.ts';
import type { StatusInfo } from '../../contract/api/schemas/status.ts';
import { LIMITS } from '../../contract/limits.ts';
import { cut } from '../../contract/text/cut.ts';
import { DAY, MINUTE, SECOND } from '../../contract/text/duration.ts';
import { Change } from '../../kernel/change.ts';
import type { KeyedContext } from '../../kernel/context.ts';
import { beat } from '../../kernel/heartbeat.ts';
import { controllerUuid } from '../../kernel/identity.ts';
import { consumerPresences } from '../../records/entities/offer.ts';
import { relations } from '../../records/entities/relation.ts';
import { mayConsume } from '../offers/access.ts';
import { type Consumption, findConsumption } from '../offers/consumers.ts';
import { suspendIfRevoked } from '../offers/suspension.ts';
import { localRevision } from '../relations/transfer.ts';
import { readApplicationStatus } from '../status/one-application.ts';
import { proofOf } from './proof.ts';

const CLOCK_TOLERANCE = 15 * MINUTE;
const POLLS_UNTIL_STALE = 3;

/**
 * The offering side of a poll. Each consumer with a valid proof gets its
 * offer's status, and its relations' revisions.
 */
export function answerChecks(context: KeyedContext, challenge: Challenge): Promise<CheckResult[]> {
  const reading = new Change(context);
  const statuses = new Map<string, Promise<StatusInfo>>();
  const statusOf = ({ model, offer }: Consumption): Promise<StatusInfo> => {
    const status = statuses.get(offer.uuid) ?? readApplicationStatus(reading, model, offer.application);
    statuses.set(offer.uuid, status);
    return status;
  };
  return pMap(challenge.checks, (check) => answer(context, reading, challenge, check, statusOf), {
    concurrency: 25,
  });
}

async function answer(
  context: KeyedContext,
  reading: Change,
  challenge: Challenge,
  check: Check,
  statusOf: (consumption: Consumption) => Promise<StatusInfo>,
): Promise<CheckResult> {
  const consumption = await findConsumption(reading, check);
  if (!consumption) return { state: 'terminated' };
  const { model, offer, consumer } = consumption;
  const expected = Buffer.from(
    proofOf(consumer.tokenHash, { uuid: await controllerUuid(context), url: context.apiUrl }, challenge),
  );
  const given = Buffer.from(check.proof);
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
    return { state: 'refused', message: 'the credential is not accepted' };
  }
  if (Math.abs(reading.now - challenge.time) > CLOCK_TOLERANCE) {
    return { state: 'refused', message: "the two controllers' clocks differ by more than 15 minutes" };
  }
  const patience = Math.min(POLLS_UNTIL_STALE * challenge.intervalMs + 5 * SECOND, DAY);
  await beat(context, consumerPresences.key(model.uuid, consumer.id), (now) => ({
    heardAt: now,
    staleAt: now + patience,
  }));

  const allowed = await mayConsume(reading, model, offer, consumer);
  if (!allowed) await suspendIfRevoked(context, model.uuid, consumer.id);
  const open = Object.entries(consumer.relations).map(async ([key, id]) => {
    const relation = await reading.get(relations.key(model.uuid, id));
    if (!relation || relation.removal) return [];
    const revision = await localRevision(reading, model.uuid, relation);
    return [{ key: Number(key), revision, suspended: relation.suspended }];
  });
  const [listed, { current, message = '' }] = await Promise.all([
    Promise.all(open),
    allowed ? statusOf(consumption) : { current: 'unknown', message: '' },
  ]);
  const status = { current, message: cut(message, LIMITS.messageLength) };
  return { state: allowed ? 'active' : 'revoked', status, relations: listed.flat() };
}
