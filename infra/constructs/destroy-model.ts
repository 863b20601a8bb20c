import { Duration } from 'aws-cdk-lib';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import {
  Choice,
  Condition,
  DefinitionBody,
  Errors,
  Fail,
  type IChainable,
  JitterType,
  JsonPath,
  type RetryProps,
  StateMachine,
  Succeed,
  TaskInput,
  Wait,
  WaitTime,
} from 'aws-cdk-lib/aws-stepfunctions';
import { LambdaInvoke } from 'aws-cdk-lib/aws-stepfunctions-tasks';
import { Construct } from 'constructs';
import type { DestroyDecision, DestroyTask } from '../../shared/contract/stack/wiring.ts';
import { LOGICAL_IDS } from '../names.ts';
import { ALARM_PERIOD } from './alarms.ts';
import { acknowledge, acknowledgeUntraced, MODEL_OBJECTS, pinLogicalId } from './common.ts';
import { ControllerFunction, type Foundation } from './controller-function.ts';

/** Lambda did not run the task. At most 1 + 2 + 4 + 8 + 16 + 7 x 30 s, about four minutes. */
const LAMBDA_UNAVAILABLE: RetryProps = {
  errors: [
    'Lambda.TooManyRequestsException',
    'Lambda.ServiceException',
    'Lambda.AWSLambdaException',
    'Lambda.SdkClientException',
    'Lambda.ClientExecutionTimeoutException',
  ],
  interval: Duration.seconds(1),
  maxDelay: Duration.seconds(30),
  maxAttempts: 12,
  jitterStrategy: JitterType.FULL,
};

/** The task threw or timed out. At most 31 s of waiting; then the execution fails and the worker replaces it. */
const TASK_FAILED: RetryProps = {
  errors: [Errors.ALL],
  interval: Duration.seconds(1),
  maxAttempts: 5,
  jitterStrategy: JitterType.FULL,
};

export class DestroyModel extends Construct {
  readonly machine: StateMachine;

  constructor(scope: Construct, id: string, foundation: Foundation) {
    super(scope, id);
    const handler = new ControllerFunction(this, 'destroy', foundation);
    handler.allowOnModelObjects(['s3:DeleteObject']);
    handler.allow(['s3:ListBucket'], foundation.state.bucket.bucketArn, {
      StringLike: { 's3:prefix': MODEL_OBJECTS },
    });

    this.machine = new StateMachine(this, 'Machine', {
      definitionBody: DefinitionBody.fromChainable(this.define(handler)),
    });
    pinLogicalId(this.machine, LOGICAL_IDS.destroyMachine);
    acknowledgeUntraced(this.machine);
    acknowledge(this.machine, 'IAM5', 'The wildcard covers the versions of the one function that it calls.');

    foundation.alarms.add(this, 'DestroyFailed', {
      meaning: 'An execution of destroy-model failed.',
      metric: this.machine.metricFailed({ period: ALARM_PERIOD }),
    });
  }

  /** Every task answers with what comes next, so a step costs two transitions and a wait three. */
  private define(handler: IFunction): IChainable {
    const decide = new Choice(this, 'decide');
    const task = (name: DestroyTask): LambdaInvoke => {
      const state = this.task(name, handler);
      state.next(decide);
      return state;
    };
    const advance = task('advance');
    const targets: Record<DestroyDecision['next'], IChainable> = {
      again: advance,
      wait: new Wait(this, 'wait', { time: WaitTime.secondsPath('$.seconds') }).next(advance),
      'give-up': task('give-up'),
      detach: task('detach'),
      purge: task('purge'),
      done: new Succeed(this, 'done'),
    };
    for (const [next, target] of Object.entries(targets)) {
      decide.when(Condition.stringEquals('$.next', next), target);
    }
    decide.otherwise(new Fail(this, 'unknown-decision', { error: 'UnknownDecision' }));
    return advance;
  }

  private task(name: DestroyTask, handler: IFunction): LambdaInvoke {
    const state = new LambdaInvoke(this, name, {
      lambdaFunction: handler,
      payload: TaskInput.fromObject({
        task: name,
        model: JsonPath.stringAt('$.model'),
        attempt: JsonPath.numberAt('$.attempt'),
      }),
      payloadResponseOnly: true,
      retryOnServiceExceptions: false,
    });
    state.addRetry(LAMBDA_UNAVAILABLE);
    state.addRetry(TASK_FAILED);
    return state;
  }
}
