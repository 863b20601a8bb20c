// The agent's side of juju-exec. A command becomes a task, so it waits its turn and commits its writes as any other.

import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import * as z from 'zod';
import type { Input } from '../../shared/contract/api/routes/index.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import type { Machine } from '../machine.ts';
import { EXEC_USAGE, parseExecArguments } from './exec-arguments.ts';
import { type ExecReply, execSocketPath, refusal } from './exec-client.ts';

type Report = Input<'finishTask'>;

export async function serveJujuExec(machine: Machine, signal: AbortSignal): Promise<void> {
  const path = execSocketPath(machine.directory);
  await rm(path, { force: true });
  const server = createServer({ allowHalfOpen: true }, (socket) => void answer(machine, socket, signal));
  await once(server.listen({ path, signal }), 'listening');
}

async function answer(machine: Machine, socket: Socket, signal: AbortSignal): Promise<void> {
  // The caller may have gone. Its command runs all the same.
  socket.on('error', () => {});
  const reply = await text(socket.iterator({ destroyOnReturn: false }))
    .then((request) => execute(machine, z.string().array().parse(JSON.parse(request)), signal))
    .catch((error) => refusal(messageOf(error)));
  socket.end(JSON.stringify(reply));
}

async function execute(machine: Machine, args: string[], signal: AbortSignal): Promise<ExecReply> {
  let request: Input<'runOwnCommand'>;
  try {
    request = parseExecArguments(args, machine.poller.unitNames());
  } catch (error) {
    return refusal(`${messageOf(error)}\nUsage: ${EXEC_USAGE}`, 2);
  }
  const { output, failure } = await runAsTask(machine, request, signal);
  if (output.exitCode === undefined) return refusal(failure ?? 'the command did not end');
  const inBase64 = (stream: 'stdout' | 'stderr'): string =>
    Buffer.from(output[stream], output[`${stream}Encoding`]).toString('base64');
  return { code: output.exitCode, stdout: inBase64('stdout'), stderr: inBase64('stderr') };
}

async function runAsTask(
  { controller, poller, taskWatchers }: Machine,
  request: Input<'runOwnCommand'>,
  signal: AbortSignal,
): Promise<Report> {
  // Every report is kept, since the task may end before the controller's reply has named it.
  const reports: Report[] = [];
  const watch = (report: Report): void => void reports.push(report);
  taskWatchers.add(watch);
  try {
    // Asked only once, so that no command runs twice.
    const { task } = await controller.once('runOwnCommand', request, signal);
    const queuedAt = performance.now();
    const isOver = (): boolean =>
      poller.hasPolledSince(queuedAt) && !poller.tasks().some(({ id }) => id === task);
    poller.pollNow();
    await poller.polled.until(isOver, signal);
    const report = reports.find((each) => each.task === task);
    if (!report) throw new Error(`task ${task} was cancelled, or its unit was removed`);
    return report;
  } finally {
    taskWatchers.delete(watch);
  }
}
