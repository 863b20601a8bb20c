import * as z from 'zod';

/** The action name under which a `wisp exec` command is listed. */
export const EXEC_ACTION = 'juju-exec';

export const polledTask = z.object({
  id: z.int(),
  /** Absent for a command on the machine itself. */
  unit: z.string().optional(),
  parallel: z.boolean(),
  executionGroup: z.string().optional(),
  /** The id of its run, once the task has begun. */
  run: z.string().optional(),
  aborting: z.boolean().optional(),
  /** It comes from `juju-exec`. */
  fromMachine: z.boolean().optional(),
});
export type PolledTask = z.infer<typeof polledTask>;

/** Whether every hook on the machine waits for this task, and not only those of its own unit. */
export function holdsMachine(task: Pick<PolledTask, 'parallel' | 'executionGroup'>): boolean {
  return !task.parallel && task.executionGroup === undefined;
}
