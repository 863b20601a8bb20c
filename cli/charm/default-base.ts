import { baseText, DEFAULT_BASE } from '../../shared/contract/values/base.ts';
import type { ModelConnection } from '../connection.ts';

export async function readDefaultBase(
  { client, model }: ModelConnection,
  signal: AbortSignal,
): Promise<string | undefined> {
  const config = await client.call('getModelConfig', { model }, signal);
  return baseText.safeParse(config[DEFAULT_BASE]?.value).data;
}
