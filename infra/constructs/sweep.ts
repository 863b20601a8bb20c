import { Duration } from 'aws-cdk-lib';
import { Metric } from 'aws-cdk-lib/aws-cloudwatch';
import { Rule, RuleTargetInput, Schedule } from 'aws-cdk-lib/aws-events';
import { Construct } from 'constructs';
import { METRICS, WORKER_EVENTS } from '../../shared/contract/stack/wiring.ts';
import { ALARM_PERIOD } from './alarms.ts';
import type { Foundation } from './controller-function.ts';
import type { Worker } from './worker.ts';

/** Invokes the worker each minute, and watches what it then reports. */
export class Sweep extends Construct {
  constructor(scope: Construct, id: string, { alarms, state }: Foundation, worker: Worker) {
    super(scope, id);
    new Rule(this, 'Rule', {
      schedule: Schedule.rate(Duration.minutes(1)),
      targets: [
        worker.target(RuleTargetInput.fromObject({ 'detail-type': WORKER_EVENTS.sweep, detail: {} })),
      ],
    });

    const reported = (metricName: string): Metric =>
      new Metric({
        namespace: METRICS.namespace,
        metricName,
        dimensionsMap: { [METRICS.dimension]: state.table.tableName },
        statistic: 'Maximum',
        period: ALARM_PERIOD,
      });
    alarms.add(this, 'WorkOverdue', {
      meaning: 'Work is more than five minutes late, or the sweep has stopped.',
      metric: reported(METRICS.overdueWorkSeconds),
      threshold: Duration.minutes(5).toSeconds(),
      periods: 3,
      silenceIsFault: true,
    });
    alarms.add(this, 'RemoteOutage', {
      meaning: 'Polls of a remote controller have failed for 15 minutes.',
      metric: reported(METRICS.remoteOutageSeconds),
      threshold: Duration.minutes(15).toSeconds(),
    });
    alarms.add(this, 'OldLeftovers', {
      meaning: 'A cloud resource has been left over for six hours, and may still cost money.',
      metric: reported(METRICS.oldestLeftoverSeconds),
      threshold: Duration.hours(6).toSeconds(),
    });
  }
}
