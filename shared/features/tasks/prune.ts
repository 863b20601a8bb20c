import { isFinished } from '../../contract/api/schemas/task.ts';
import { LIMITS } from '../../contract/limits.ts';
import { Change, transact } from '../../kernel/change.ts';
import type { Context } from '../../kernel/context.ts';
import { readPage } from '../../kernel/store/reading.ts';
import {
  type Operation,
  operations,
  taskLogs,
  taskOutputs,
  taskProgress,
  tasksOf,
} from '../../records/entities/task.ts';
import { summarize } from './report.ts';

/** Erases the finished operations that are older than `before`, or beyond the newest that a model keeps. */
export async function* pruneOperations(
  context: Context,
  model: string,
  before: number,
): AsyncGenerator<void> {
  let cursor: string | undefined;
  let newer = 0;
  do {
    const page = await readPage(
      context.store,
      operations.range(model),
      { cursor, limit: LIMITS.pageSize },
      true,
    );
    for (const operation of page.items) {
      if (newer++ >= LIMITS.operationsKept || operation.enqueuedAt < before || operation.pruned)
        yield await prune(context, model, operation);
    }
    cursor = page.next;
  } while (cursor !== undefined);
}

async function prune(context: Context, model: string, operation: Operation): Promise<void> {
  const key = operations.key(model, operation.id);
  if (!operation.pruned && !isFinished((await summarize(new Change(context), model, operation)).status))
    return;
  await transact(context, async (change) => {
    if (await change.get(key)) change.put(key, { ...operation, pruned: true });
  });
  await context.store.erase(
    tasksOf(operation).flatMap(({ id }) =>
      [taskProgress, taskOutputs, taskLogs].map((collection) => collection.key(model, id)),
    ),
  );
  await context.store.erase([key]);
}
