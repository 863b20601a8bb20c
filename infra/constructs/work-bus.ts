import { Aws, Duration } from 'aws-cdk-lib';
import { EventBus } from 'aws-cdk-lib/aws-events';
import {
  DefinitionBody,
  JitterType,
  StateMachine,
  TaskInput,
  Wait,
  WaitTime,
} from 'aws-cdk-lib/aws-stepfunctions';
import { EventBridgePutEvents } from 'aws-cdk-lib/aws-stepfunctions-tasks';
import { Construct } from 'constructs';
import { EVENT_SOURCE, WORKER_EVENTS } from '../../shared/contract/stack/wiring.ts';
import { LOGICAL_IDS } from '../names.ts';
import { ALARM_PERIOD, type Alarms } from './alarms.ts';
import { acknowledgeUntraced, pinLogicalId } from './common.ts';

/** The bus, and the timer that puts an event on it after a wait. */
export class WorkBus extends Construct {
  readonly bus: EventBus;
  readonly timer: StateMachine;

  constructor(scope: Construct, id: string, alarms: Alarms) {
    super(scope, id);
    this.bus = new EventBus(this, 'Bus', { eventBusName: Aws.STACK_NAME });
    pinLogicalId(this.bus, LOGICAL_IDS.bus);

    // The worker starts the timer, so a timer that called the worker would make each depend on the other.
    const announce = new EventBridgePutEvents(this, 'wake', {
      entries: [
        {
          eventBus: this.bus,
          source: EVENT_SOURCE,
          detailType: WORKER_EVENTS.work,
          detail: TaskInput.fromJsonPathAt('$.event.detail'),
        },
      ],
    });
    // At most 7 s. After that the sweep finds the work.
    announce.addRetry({ interval: Duration.seconds(1), maxAttempts: 3, jitterStrategy: JitterType.FULL });
    const wait = new Wait(this, 'wait', { time: WaitTime.secondsPath('$.seconds') });
    this.timer = new StateMachine(this, 'Timer', {
      definitionBody: DefinitionBody.fromChainable(wait.next(announce)),
    });
    pinLogicalId(this.timer, LOGICAL_IDS.timerMachine);
    acknowledgeUntraced(this.timer);

    alarms.add(this, 'TimerFailing', {
      meaning: 'Timers keep failing, so retries wait for the sweep.',
      metric: this.timer.metricFailed({ period: ALARM_PERIOD }),
      periods: 2,
    });
  }
}
