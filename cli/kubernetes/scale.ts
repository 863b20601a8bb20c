import { counted } from '../../shared/contract/text/words.ts';
import { connectToModel } from '../connection.ts';
import { confirm } from '../input/prompt.ts';
import { print } from '../output/print.ts';
import { indent } from '../output/table.ts';
import { type RemovalOptions, removalFlags } from '../removal/options.ts';
import { refuseIfGrown } from '../removal/remove.ts';
import { waitUntilGone } from '../removal/wait.ts';
import { dataLines, effectLines } from '../views/removal.ts';

export interface ScaleOptions extends RemovalOptions {
  destroyStorage?: true;
}

/** Asks only before it destroys data. Scaling down is otherwise undone by scaling up. */
export async function changeScale(
  application: string,
  scale: { to: number } | { by: number },
  options: ScaleOptions,
): Promise<void> {
  const flags = removalFlags(options);
  const connection = await connectToModel(options.model);
  const { client, model } = connection;
  const request = { model, application, scale, destroyStorage: options.destroyStorage === true, ...flags };
  const listPlan = async (): Promise<string[]> => {
    const { scale: units, plan } = await client.call('scaleApplication', { ...request, dryRun: true });
    return [`will scale ${application} to ${counted(units, 'unit')}`, ...effectLines(plan)];
  };
  if (options.dryRun) return print(await listPlan());
  if (options.destroyStorage && options.prompt) {
    const summary = await listPlan();
    await confirm(summary);
    refuseIfGrown(summary, await listPlan());
  }
  const result = await client.call('scaleApplication', request);
  print([
    `${application} scaled to ${counted(result.scale, 'unit')}`,
    ...indent(dataLines(result.plan), '- '),
  ]);
  if (options.untilGone && result.removal)
    await waitUntilGone(
      connection,
      [{ name: `the surplus of ${application}`, removal: result.removal }],
      options.timeout,
    );
}
