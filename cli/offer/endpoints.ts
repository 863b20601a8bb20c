import { applicationName, endpointName } from '../../shared/contract/names.ts';
import { type ModelChoice, modelChoice } from '../connection.ts';
import { UsageError } from '../errors.ts';
import { listOf, valid } from '../input/values.ts';

export interface OfferedEndpoints {
  model: ModelChoice | undefined;
  application: string;
  endpoints: string[];
}

export function offeredEndpoints(text: string): OfferedEndpoints {
  const [, model, application, endpoints] = /^(?:(.+)\.)?([^.:]+):([^.:]+)$/.exec(text) ?? [];
  if (!application || !endpoints) {
    throw new UsageError(`${JSON.stringify(text)} is not [model.]application:endpoint[,endpoint]`);
  }
  return {
    model: model === undefined ? undefined : modelChoice(model),
    application: valid(applicationName)(application),
    endpoints: [...new Set(listOf(valid(endpointName))(endpoints))],
  };
}
