import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Scheduler as SchedulerApi } from '@aws-sdk/client-scheduler';
import { expect, it, onTestFinished, vi } from 'vitest';
import { periodOf } from '../../../../infra/local/rate.ts';
import { ServiceError } from '../../../../infra/local/service.ts';
import { Scheduler } from '../../../../shared/aws/scheduler.ts';
import { scheduleNames } from '../../../support/database.ts';
import { type Engines, startEngines } from '../../../support/engines.ts';
import { readsOrRefuses } from '../../../support/properties.ts';

const tickOf = (generation = 0, controller = crypto.randomUUID()) => ({
  controller,
  generation: generation.toString(16).padStart(12, '0'),
});

function clientsOf({ clientConfig, environment }: Engines) {
  const { WISP_SCHEDULE_GROUP: group, WISP_SCHEDULE_ROLE: roleArn, WISP_BUS_ARN: busArn } = environment;
  const api = new SchedulerApi(clientConfig);
  const create = (change = {}, target = {}) =>
    api.createSchedule({
      Name: 'one',
      GroupName: group,
      ScheduleExpression: 'rate(1 minute)',
      FlexibleTimeWindow: { Mode: 'OFF' },
      Target: {
        Arn: busArn,
        RoleArn: roleArn,
        EventBridgeParameters: { Source: 'wisp', DetailType: 'other' },
        Input: '{}',
        ...target,
      },
      ...change,
    });
  return { api, group, create, schedules: new Scheduler(api, { group, roleArn, busArn }) };
}

async function start() {
  const engines = await startEngines();
  onTestFinished(engines.stop);
  return { ...engines, ...clientsOf(engines) };
}

it('gives the worker a tick at once, and none after the schedule is deleted', async () => {
  const { schedules, events, tick, directory } = await start();
  const first = tickOf();
  await schedules.create(first);
  await schedules.create(first);
  await expect
    .poll(() => events.worker)
    .toMatchObject([{ 'detail-type': 'remote-controller-tick', detail: first }]);
  await tick();
  expect(events.worker).toHaveLength(2);
  expect(await scheduleNames(directory)).toEqual([`${first.controller}.${first.generation}`]);

  await schedules.delete(first);
  await schedules.delete(first);
  await tick();
  expect(events.worker).toHaveLength(2);
  expect(await scheduleNames(directory)).toEqual([]);
});

it('fires after a restart only if a minute has passed, and then once', async () => {
  const directory = await mkdtemp(join(tmpdir(), 'wisp-scheduler-'));
  onTestFinished(() => rm(directory, { recursive: true }));
  const first = await startEngines({ directory });
  await clientsOf(first).schedules.create(tickOf());
  await expect.poll(() => first.events.worker).toHaveLength(1);
  await first.stop();

  async function ticksOfStartAfter(minutes: number) {
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + minutes * 60_000, shouldAdvanceTime: true });
    const engines = await startEngines({ directory });
    await engines.stop();
    vi.useRealTimers();
    return engines.calls.filter(({ action }) => action === 'sts:AssumeRole').length;
  }
  expect([await ticksOfStartAfter(0), await ticksOfStartAfter(10), await ticksOfStartAfter(10)]).toEqual([
    0, 1, 0,
  ]);
});

it('lists in pages and by controller, and leaves out a name that Wisp did not make', async () => {
  const { schedules, create, api } = await start();
  const other = tickOf();
  const many = Array.from({ length: 101 }, (_, n) => tickOf(n, '00000000-0000-4000-8000-000000000000'));
  await Promise.all([create(), ...[other, ...many].map((tick) => schedules.create(tick))]);
  expect((await api.listSchedules({})).Schedules).toHaveLength(100);
  expect(await schedules.list()).toEqual([...many, other]);
  expect(await schedules.list(other.controller)).toEqual([other]);
});

it("refuses with AWS's errors, and names what it does not implement", async () => {
  const { create, api, group } = await start();
  await create({ ClientToken: 'same' });
  await create({ ClientToken: 'same' });
  const refusals = {
    ConflictException: [() => create()],
    ResourceNotFoundException: [
      () => create({ GroupName: 'other' }),
      () => api.deleteSchedule({ Name: 'two', GroupName: group }),
    ],
    ValidationException: [
      () => create({ Name: 'x'.repeat(65) }),
      () => create({ ScheduleExpression: 'rate(30 seconds)' }),
      () => create({ ScheduleExpression: 'rate(0 minutes)' }),
      () => create({}, { Input: 'text' }),
      () => create({}, { Input: JSON.stringify({ a: 'x'.repeat(256 * 1024) }) }),
      () => create({}, { RoleArn: 'arn:aws:iam::000000000000:role/other' }),
      () => api.listSchedules({ MaxResults: 101 }),
    ],
    UnsupportedOnLocalHost: [
      () => create({ ScheduleExpression: 'cron(0 * * * ? *)' }),
      () => create({ StartDate: new Date() }),
      () => create({}, { Arn: 'arn:aws:sqs:us-east-1:000000000000:queue' }),
      () => api.getSchedule({ Name: 'one', GroupName: group }),
    ],
  };
  for (const [name, calls] of Object.entries(refusals)) {
    for (const call of calls) await expect(call(), String(call)).rejects.toMatchObject({ name });
  }
});

it('refuses any expression, or reads a period that a date agrees with', () => {
  const examples = ['rate(1 minute)', 'rate(12 hours)', 'rate(7 days)', 'cron(0 * * * ? *)'];
  readsOrRefuses(periodOf, ServiceError, examples, (period, text) => {
    const [count, unit] = text.slice('rate('.length).split(' ');
    const of = (name) => (unit.startsWith(name) ? Number(count) : 0);
    expect(period).toBe(Date.UTC(1970, 0, 1 + of('day'), of('hour'), of('minute')));
  });
});
