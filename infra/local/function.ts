import { randomUUID } from 'node:crypto';
import type { Context } from 'aws-lambda';
import pLimit from 'p-limit';
import { messageOf } from '../../shared/contract/errors.ts';
import { MINUTE, SECOND } from '../../shared/contract/text/duration.ts';
import type { Handler, Loader } from './bundle.ts';
import type { Credentials, IssuedKey } from './credentials.ts';
import { logFault, type Observer } from './observer.ts';
import { ServiceError, Unsupported } from './service.ts';
import { slept } from './sleep.ts';
import type { Resource } from './template.ts';

export interface FunctionProperties {
  Handler: string;
  Role: string;
  Timeout: number;
  MemorySize: number;
  Environment: { Variables: Record<string, string> };
}

export interface FunctionHost {
  credentials: Credentials;
  observer: Observer;
  /** Aborted when the host stops. */
  signal: AbortSignal;
}

interface Instance {
  handler: Handler;
  key: IssuedKey;
  running: number;
}

export const MAX_PAYLOAD_BYTES = 6 * 1024 * 1024;
export const PAYLOAD_TOO_LARGE = 'RequestEntityTooLargeException';
const TIMED_OUT = 'Sandbox.Timedout';
/** Lambda tries an event twice more. */
const EVENT_RETRY_DELAYS = [MINUTE, 2 * MINUTE];
const CONCURRENT_EVENTS = 32;

/** One Lambda. Unlike on AWS, invocations that overlap share an instance. */
export class LocalFunction {
  private readonly resource: Resource<FunctionProperties>;
  private readonly load: Loader;
  private readonly variables: Record<string, string>;
  private readonly host: FunctionHost;
  private readonly eventQueue = pLimit(CONCURRENT_EVENTS);
  private instance: Instance | undefined;

  constructor(
    resource: Resource<FunctionProperties>,
    load: Loader,
    variables: Record<string, string>,
    host: FunctionHost,
  ) {
    this.resource = resource;
    this.load = load;
    this.host = host;
    this.variables = {
      ...variables,
      ...resource.properties.Environment.Variables,
      AWS_LAMBDA_FUNCTION_NAME: resource.name,
      AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(resource.properties.MemorySize),
    };
  }

  /** Loads the function now, so that a broken bundle fails the start and not a request. */
  warm(): Instance {
    if (this.instance) return this.instance;
    const { credentials, observer } = this.host;
    const key = credentials.issue(this.resource.properties.Role);
    try {
      const handler = this.load({ ...this.variables, ...key.variables }, (text) => observer.log(text));
      this.instance = { handler, key, running: 0 };
      return this.instance;
    } catch (error) {
      key.revoke();
      throw error;
    }
  }

  /** Rejects with what the handler threw, or with Lambda's own error. */
  async invoke(event: unknown): Promise<unknown> {
    const payload = transported(event, PAYLOAD_TOO_LARGE);
    let instance: Instance | undefined;
    try {
      instance = this.warm();
      return transported(await this.run(instance, payload), 'Function.ResponseSizeTooLarge');
    } catch (error) {
      // A handler's own line has the stack. The error's causes are not printed, as they may hold a request.
      const cause = instance ? String(error) : error;
      if (!this.host.signal.aborted) logFault(this.host.observer, `${this.resource.name} failed`, cause);
      throw error;
    }
  }

  /** An asynchronous invocation. It resolves when the event has been handled or dropped. */
  async deliver(event: unknown): Promise<void> {
    const { observer, signal } = this.host;
    let failure: unknown;
    for (const delay of [0, ...EVENT_RETRY_DELAYS]) {
      if (!(await slept(delay, signal))) return;
      try {
        await this.eventQueue(() => signal.aborted || this.invoke(event));
        return;
      } catch (error) {
        if (signal.aborted) return;
        failure = error;
      }
    }
    logFault(observer, `dead letter: ${JSON.stringify(event)}: ${messageOf(failure)}`);
  }

  /**
   * Code in this process cannot be killed. So an instance that overruns takes no more invocations, and loses
   * its key once its others have ended: whatever it goes on to try changes nothing in the stack.
   */
  private async run(instance: Instance, event: unknown): Promise<unknown> {
    const seconds = this.resource.properties.Timeout;
    let timer: NodeJS.Timeout | undefined;
    const overrun = new Promise<never>((_, reject) => {
      timer = setTimeout(() => {
        if (this.instance === instance) this.instance = undefined;
        reject(new ServiceError(TIMED_OUT, `Task timed out after ${seconds.toFixed(2)} seconds`));
      }, seconds * SECOND).unref();
    });
    instance.running++;
    try {
      return await Promise.race([
        instance.handler(event, this.context(Date.now() + seconds * SECOND)),
        overrun,
      ]);
    } finally {
      clearTimeout(timer);
      if (--instance.running === 0 && this.instance !== instance) instance.key.revoke();
    }
  }

  private context(deadline: number): Context {
    const { name, arn, properties } = this.resource;
    return {
      awsRequestId: randomUUID(),
      functionName: name,
      functionVersion: '$LATEST',
      invokedFunctionArn: arn,
      memoryLimitInMB: String(properties.MemorySize),
      getRemainingTimeInMillis: () => Math.max(0, deadline - Date.now()),
    } as Context;
  }
}

/** What is left of a value after its trip as JSON. */
function transported(value: unknown, tooLarge: string): unknown {
  const json = JSON.stringify(value) ?? 'null';
  if (Buffer.byteLength(json) > MAX_PAYLOAD_BYTES) {
    throw new ServiceError(tooLarge, `A payload is at most ${MAX_PAYLOAD_BYTES} bytes`, 413);
  }
  return JSON.parse(json);
}

/** By ARN. */
export type Functions = Map<string, LocalFunction>;

export function functionAt(functions: Functions, arn: string): LocalFunction {
  const found = functions.get(arn);
  if (!found) throw new Unsupported(`the target ${arn}`);
  return found;
}
