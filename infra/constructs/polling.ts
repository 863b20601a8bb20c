import { Aws } from 'aws-cdk-lib';
import { PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { CfnScheduleGroup } from 'aws-cdk-lib/aws-scheduler';
import { Construct } from 'constructs';
import { STACK_VARIABLES } from '../../shared/contract/stack/wiring.ts';
import { LOGICAL_IDS } from '../names.ts';
import { pinLogicalId } from './common.ts';
import type { ControllerFunction, Foundation } from './controller-function.ts';

const SCHEDULER = 'scheduler.amazonaws.com';

/** The group in which the worker keeps a schedule for each remote controller, and the role that they run as. */
export class Polling extends Construct {
  constructor(scope: Construct, id: string, { workBus }: Foundation, worker: ControllerFunction) {
    super(scope, id);
    // CloudFormation names it. Deleting it deletes its schedules, so none outlives the stack.
    const group = new CfnScheduleGroup(this, 'Group');
    group.overrideLogicalId(LOGICAL_IDS.scheduleGroup);

    // Scheduler gives the group as the source, never the schedule.
    const conditions = {
      StringEquals: { 'aws:SourceAccount': Aws.ACCOUNT_ID, 'aws:SourceArn': group.attrArn },
    };
    const role = new Role(this, 'Role', { assumedBy: new ServicePrincipal(SCHEDULER, { conditions }) });
    pinLogicalId(role, LOGICAL_IDS.scheduleRole);
    role.addToPolicy(
      new PolicyStatement({ actions: ['events:PutEvents'], resources: [workBus.bus.eventBusArn] }),
    );

    worker.addEnvironment(STACK_VARIABLES.scheduleGroup, group.ref);
    worker.addEnvironment(STACK_VARIABLES.scheduleRole, role.roleArn);
    worker.addEnvironment(STACK_VARIABLES.busArn, workBus.bus.eventBusArn);
    worker.allow(
      ['scheduler:CreateSchedule', 'scheduler:DeleteSchedule'],
      `arn:${Aws.PARTITION}:scheduler:${Aws.REGION}:${Aws.ACCOUNT_ID}:schedule/${group.ref}/*`,
    );
    worker.allow(['iam:PassRole'], role.roleArn, { StringEquals: { 'iam:PassedToService': SCHEDULER } });
    // This action has no resource type: a grant on one group is denied, even when the call names that group.
    worker.allow(['scheduler:ListSchedules'], '*');
  }
}
