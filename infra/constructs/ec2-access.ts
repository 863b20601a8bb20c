import { Aws } from 'aws-cdk-lib';
import { Policy, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import { TAGS, UBUNTU_PARAMETERS } from '../../shared/contract/stack/ec2-tags.ts';
import { STACK_VARIABLES } from '../../shared/contract/stack/wiring.ts';
import { acknowledge } from './common.ts';
import type { ControllerFunction, Foundation } from './controller-function.ts';

/** These take no resource, and so no condition on one. */
const DESCRIBED = [
  'Images',
  'InstanceTypeOfferings',
  'InstanceTypes',
  'Instances',
  'SecurityGroups',
  'Subnets',
  'Volumes',
  'Vpcs',
];

/** What the worker may do in EC2, in any region: make things that carry this controller's tag, and change only those. */
export class Ec2Access extends Construct {
  constructor(scope: Construct, id: string, { state }: Foundation, worker: ControllerFunction) {
    super(scope, id);
    const own = (...types: string[]): string[] =>
      types.map((type) => arn('ec2', Aws.ACCOUNT_ID, `${type}/*`));
    const made = own('instance', 'volume', 'security-group');
    worker.addEnvironment(STACK_VARIABLES.ownerTag, state.ownerTag);
    const bringsTag = { [`aws:RequestTag/${TAGS.table}`]: state.ownerTag };
    const hasTag = { [`aws:ResourceTag/${TAGS.table}`]: state.ownerTag };
    const creations = ['RunInstances', 'CreateVolume', 'CreateSecurityGroup'];
    const keys = [arn('kms', Aws.ACCOUNT_ID, 'key/*')];
    const throughEc2 = { StringLike: { 'kms:ViaService': 'ec2.*.amazonaws.com' } };

    const policy = new Policy(this, 'Policy', {
      statements: [
        allow(
          DESCRIBED.map((kind) => `Describe${kind}`),
          ['*'],
        ),
        new PolicyStatement({
          actions: ['ssm:GetParameter'],
          resources: [arn('ssm', '', `parameter${UBUNTU_PARAMETERS}/*`)],
        }),
        // What a launch or a new group only refers to. Images are Canonical's, and a subnet may be shared by another account.
        allow(
          ['RunInstances'],
          [arn('ec2', '', 'image/*'), arn('ec2', '*', 'subnet/*'), ...own('network-interface')],
        ),
        allow(['CreateSecurityGroup'], [arn('ec2', '*', 'vpc/*')]),
        allow(['RunInstances'], own('instance'), { ...bringsTag, 'ec2:MetadataHttpTokens': 'required' }),
        allow(['RunInstances', 'CreateVolume'], own('volume'), bringsTag),
        allow(['CreateSecurityGroup'], own('security-group'), bringsTag),
        // Only while creating, or the worker could make anything its own.
        allow(['CreateTags'], made, { 'ec2:CreateAction': creations }),
        allow(['RunInstances'], own('security-group'), hasTag),
        allow(
          [
            'AttachVolume',
            'AuthorizeSecurityGroupIngress',
            'DeleteSecurityGroup',
            'DeleteTags',
            'DeleteVolume',
            'DetachVolume',
            'ModifyInstanceAttribute',
            'RevokeSecurityGroupIngress',
            'TerminateInstances',
          ],
          made,
          hasTag,
        ),
        // For a pool's `kms-key-id`. EC2 calls KMS as the worker, which can do nothing with a key by itself.
        new PolicyStatement({
          actions: [
            'Decrypt',
            'DescribeKey',
            'GenerateDataKeyWithoutPlaintext',
            'ReEncryptFrom',
            'ReEncryptTo',
          ].map((name) => `kms:${name}`),
          resources: keys,
          conditions: throughEc2,
        }),
        new PolicyStatement({
          actions: ['kms:CreateGrant'],
          resources: keys,
          conditions: { ...throughEc2, Bool: { 'kms:GrantIsForAWSResource': 'true' } },
        }),
      ],
    });
    worker.role?.attachInlinePolicy(policy);
    acknowledge(
      this,
      'IAM5',
      'EC2 chooses the ids, so tags bound the grants. Describe actions take no resource. Users choose keys, which only EC2 may use.',
    );
  }
}

function arn(service: string, account: string, resource: string): string {
  return `arn:${Aws.PARTITION}:${service}:*:${account}:${resource}`;
}

function allow(
  actions: string[],
  resources: string[],
  equal?: Record<string, string | string[]>,
): PolicyStatement {
  const conditions = equal && { StringEquals: equal };
  return new PolicyStatement({ actions: actions.map((action) => `ec2:${action}`), resources, conditions });
}
