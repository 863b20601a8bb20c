import type { WispClient } from '../../../shared/contract/api/client.ts';
import { MINUTE } from '../../../shared/contract/text/duration.ts';
import { waitFor } from '../../support/wait-for.ts';

const POLLING = { timeout: 20 * MINUTE, interval: 100 };

/** Returns when the model's records are purged. Like the baseline, it asks for the one object until that is gone. */
export async function destroyModel(client: WispClient, model: string, flags = {}): Promise<void> {
  await client.call('destroyModel', { model, ...flags });
  await waitFor(async () => {
    const code = await client.call('showModel', { model }).then(
      () => 'found',
      (error) => error.code,
    );
    if (code !== 'not-found') throw new Error(`the model is still there: ${code}`);
  }, POLLING);
  const { leftoverCount } = await waitFor(async () => {
    const report = await client.call('destruction', { model });
    if (report.phase !== 'done') throw new Error(`the destroy is at ${report.phase}`);
    return report;
  }, POLLING);
  if (leftoverCount > 0) throw new Error(`the destroy left ${leftoverCount} leftovers`);
}
