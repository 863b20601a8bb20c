import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SFN } from '@aws-sdk/client-sfn';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { KEPT_EXECUTIONS } from '../../../../infra/local/workflows/executions.ts';
import { type EngineOptions, startEngines } from '../../../support/engines.ts';
import { deniedCalls } from '../../../support/iam.ts';

const INPUT = { model: 'uuid', attempt: 2 };
const decision = (next: string, seconds = 0) => ({ ...INPUT, next, seconds });
const never = () => new Promise(() => {});

async function start(options: EngineOptions = {}) {
  const engines = await startEngines(options);
  let stopped: Promise<void> | undefined;
  const stop = () => {
    stopped ??= engines.stop();
    return stopped;
  };
  onTestFinished(stop);
  const sfn = new SFN(engines.clientConfig);
  const run = async (stateMachineArn: string, input: object, name?: string) =>
    (await sfn.startExecution({ stateMachineArn, name, input: JSON.stringify(input) })).executionArn;
  const read = (executionArn?: string) => sfn.describeExecution({ executionArn });
  return {
    ...engines,
    stop,
    sfn,
    read,
    destroy: (name = 'one', input = INPUT) => run(engines.environment.WISP_DESTROY_MACHINE, input, name),
    timer: (seconds: number) =>
      run(engines.environment.WISP_TIMER_MACHINE, {
        seconds,
        event: { 'detail-type': 'work-due', detail: { key: 'k' } },
      }),
    tasks: () => engines.events.destroy.map((event) => event.task),
    async ended(arn?: string) {
      await expect.poll(async () => (await read(arn)).status).not.toBe('RUNNING');
      return read(arn);
    },
  };
}

async function lastingDirectory() {
  const directory = await mkdtemp(join(tmpdir(), 'wisp-workflows-'));
  onTestFinished(() => rm(directory, { recursive: true }));
  return directory;
}

/** Runs the test with the wall clock moved on, and real timers. */
function moveClock(milliseconds: number) {
  const now = Date.now;
  const spy = vi.spyOn(Date, 'now').mockImplementation(() => now() + milliseconds);
  onTestFinished(() => spy.mockRestore());
}

describe('destroy-model', () => {
  it('goes wherever each decision points, within its role', async () => {
    const script = ['again', 'wait', 'give-up', 'again', 'detach', 'purge', 'purge', 'done'];
    const host = await start({ functions: { destroy: () => decision(script.shift() ?? '') } });
    expect(await host.ended(await host.destroy())).toMatchObject({ status: 'SUCCEEDED' });
    expect(host.events.destroy).toEqual(
      ['advance', 'advance', 'advance', 'give-up', 'advance', 'detach', 'purge', 'purge'].map((task) => ({
        task,
        ...INPUT,
      })),
    );
    expect(await deniedCalls(host.calls)).toEqual([]);
  });

  it('retries a task that throws', async () => {
    const destroy = vi.fn().mockRejectedValueOnce(new Error('busy')).mockResolvedValue(decision('done'));
    const host = await start({ functions: { destroy } });
    expect(await host.ended(await host.destroy())).toMatchObject({ status: 'SUCCEEDED' });
    expect(host.tasks()).toEqual(['advance', 'advance']);
  });

  it.each([
    ['an unknown decision', decision('sideways'), 'UnknownDecision'],
    ['a wait that is not whole seconds', decision('wait', 0.5), 'States.Runtime'],
    ['a result over 256 KB', { ...decision('done'), more: 'x'.repeat(270_000) }, 'States.DataLimitExceeded'],
  ])('fails on %s', async (_, result, error) => {
    const host = await start({ functions: { destroy: () => result } });
    expect(await host.ended(await host.destroy())).toMatchObject({ status: 'FAILED', error });
  });

  it('fails at 25,000 history events', async () => {
    const host = await start({ functions: { destroy: () => decision('again') } });
    expect(await host.ended(await host.destroy())).toMatchObject({
      status: 'FAILED',
      cause: expect.stringContaining('25000'),
    });
    expect(host.tasks()).toHaveLength(Math.floor(25_000 / 7));
  });

  it('takes a name again only while it runs with the same input', async () => {
    const host = await start({ functions: { destroy: () => decision('wait', 3600) } });
    const executionArn = await host.destroy();
    expect(await host.destroy()).toBe(executionArn);
    await expect(host.destroy('one', { ...INPUT, attempt: 3 })).rejects.toMatchObject({
      name: 'ExecutionAlreadyExists',
    });
    await host.sfn.stopExecution({ executionArn });
    await expect(host.destroy()).rejects.toMatchObject({ name: 'ExecutionAlreadyExists' });
    await expect(host.destroy('mysql/0')).rejects.toMatchObject({ name: 'InvalidName' });
    await expect(host.read(`${executionArn}x`)).rejects.toMatchObject({ name: 'ExecutionDoesNotExist' });
  });

  it('drops the result of a task that was in flight when it was stopped', async () => {
    const answers: ((result: object) => void)[] = [];
    const host = await start({
      functions: { destroy: () => new Promise((resolve) => answers.push(resolve)) },
    });
    const executionArn = await host.destroy();
    await expect.poll(() => answers).toHaveLength(1);
    await host.sfn.stopExecution({ executionArn, cause: 'forced' });
    answers[0](decision('detach'));
    await host.ended(await host.timer(0));
    expect(await host.read(executionArn)).toMatchObject({ status: 'ABORTED', cause: 'forced' });
    expect(host.tasks()).toEqual(['advance']);
  });
});

describe('the timer', () => {
  it('hands its event to the worker, within its role', async () => {
    const host = await start();
    expect(await host.ended(await host.timer(0))).toMatchObject({ status: 'SUCCEEDED' });
    await expect
      .poll(() => host.events.worker)
      .toMatchObject([{ 'detail-type': 'work-due', detail: { key: 'k' } }]);
    expect(await deniedCalls(host.calls)).toEqual([]);
  });

  it('has its oldest executions forgotten, but not those of destroy-model', async () => {
    const host = await start({ functions: { destroy: () => decision('done') } });
    const [destroy, oldest] = [await host.destroy(), await host.timer(0)];
    await host.ended(oldest);
    for (let started = 0; started < KEPT_EXECUTIONS; started += 20) {
      await Promise.all(Array.from({ length: 20 }, () => host.timer(0)));
    }
    await expect.poll(() => host.read(oldest).catch((error) => error.name)).toBe('ExecutionDoesNotExist');
    expect(await host.read(destroy)).toMatchObject({ status: 'SUCCEEDED' });
  });
});

describe('after a restart', () => {
  it('an execution runs the interrupted state again, and no earlier one', async () => {
    const directory = await lastingDirectory();
    const before = await start({
      directory,
      functions: { destroy: ({ task }) => (task === 'advance' ? decision('detach') : never()) },
    });
    const arn = await before.destroy();
    await expect.poll(before.tasks).toEqual(['advance', 'detach']);
    await before.stop();

    const after = await start({ directory, functions: { destroy: () => decision('done') } });
    expect(await after.ended(arn)).toMatchObject({ status: 'SUCCEEDED' });
    expect(after.tasks()).toEqual(['detach']);
  });

  it('a wait and the sweep keep the times that they were due', async () => {
    const directory = await lastingDirectory();
    const before = await start({ directory });
    const [due, later] = [await before.timer(3600), await before.timer(7200)];
    await before.stop();
    expect(before.events.worker).toEqual([]);

    moveClock(3600_000);
    const after = await start({ directory });
    await expect
      .poll(() => after.events.worker.map((event) => event['detail-type']).sort())
      .toEqual(['sweep', 'work-due']);
    vi.restoreAllMocks();
    expect(await after.ended(due)).toMatchObject({ status: 'SUCCEEDED' });
    expect(await after.read(later)).toMatchObject({ status: 'RUNNING' });
  });
});
