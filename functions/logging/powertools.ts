import { LogFormatter, Logger, LogItem } from '@aws-lambda-powertools/logger';
import type { LogAttributes, UnformattedAttributes } from '@aws-lambda-powertools/logger/types';
import type { Context as LambdaContext } from 'aws-lambda';
import type { Log } from '../../shared/kernel/context.ts';
import { describeError } from './errors.ts';

/** Gives each invocation of one instance of a function a log that carries its Lambda context. */
export function powertoolsLogs(serviceName: string): (lambda: LambdaContext) => Log {
  const logger = new Logger({ serviceName, logFormatter: new Formatter() });
  let invocations = 0;
  return (lambda) => {
    // Powertools would call the first line cold, and the first invocation may write none.
    const isCold = invocations++ === 0;
    const at =
      (level: keyof Log): Log[keyof Log] =>
      (message, details) => {
        // Invocations overlap on the local host, so the logger is given its context anew for each line.
        logger.addContext(lambda);
        logger[level](message, { cold_start: isCold, ...details });
      };
    return { info: at('info'), warn: at('warn'), error: at('error') };
  };
}

/** Powertools' own names, without the fields that are the same in each line of a function: bytes are billed. */
class Formatter extends LogFormatter {
  override formatAttributes(standard: UnformattedAttributes, details: LogAttributes): LogItem {
    const attributes = {
      level: standard.logLevel,
      message: standard.message,
      timestamp: standard.timestamp.toISOString(),
      service: standard.serviceName,
      function_name: standard.lambdaContext?.functionName,
      function_request_id: standard.lambdaContext?.awsRequestId,
    };
    return new LogItem({ attributes }).addAttributes(details);
  }

  override formatError(error: Error): LogAttributes {
    return describeError(error);
  }
}
