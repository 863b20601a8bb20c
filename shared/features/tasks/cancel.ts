import { isFinished, type TaskSummary } from '../../contract/api/schemas/task.ts';
import type { Change } from '../../kernel/change.ts';
import { taskProgress } from '../../records/entities/task.ts';
import { closeTask, receiverKey } from './queue.ts';
import { type FoundTask, readProgress, summarizeTask } from './report.ts';

export async function cancelTask(change: Change, model: string, task: FoundTask): Promise<TaskSummary> {
  const progress = await readProgress(change, model, task);
  if (isFinished(progress.status)) return summarizeTask(task, progress);
  const receiver = await change.get(receiverKey(model, task.receiver));
  const open = receiver?.tasks?.find(({ id }) => id === task.id);
  if (!receiver || !open?.run) {
    await closeTask(change, model, task, { status: 'cancelled' });
    return summarizeTask(task, { status: 'cancelled', completedAt: change.now });
  }
  const aborting = { ...progress, status: 'aborting' } as const;
  open.aborting = true;
  change.put(receiverKey(model, task.receiver), receiver);
  change.put(taskProgress.key(model, task.id), aborting);
  return summarizeTask(task, aborting);
}
