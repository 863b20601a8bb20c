import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import validateDefinition from 'asl-validator';
import { CfnResource, Stack } from 'aws-cdk-lib';
import { Match, Template } from 'aws-cdk-lib/assertions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { checkedApp } from '../../infra/checked-app.ts';
import { readBuiltTemplate } from '../../infra/local/stack.ts';
import { resolveTemplate } from '../../infra/local/template.ts';
import { DEFAULT_STACK_NAME } from '../../infra/names.ts';
import { releaseStack, WispStack } from '../../infra/stack.ts';
import { routes } from '../../shared/contract/api/routes/index.ts';
import { CONTROLLER_SETTINGS, parseControllerSetting } from '../../shared/contract/stack/settings.ts';
import { DESTROY_TASKS, FUNCTION_TIMEOUTS } from '../../shared/contract/stack/wiring.ts';
import { formatDuration } from '../../shared/contract/text/duration.ts';

const scratch = mkdtempSync(join(tmpdir(), 'wisp-stack-'));
let template: Template;
let second: Template;

beforeAll(() => {
  const app = checkedApp({ outdir: join(scratch, 'good'), analyticsReporting: false });
  const stacks = [releaseStack(app, DEFAULT_STACK_NAME), new WispStack(app, 'Second')];
  const assembly = app.synth();
  [template, second] = stacks.map(({ artifactId }) =>
    Template.fromJSON(assembly.getStackArtifact(artifactId).template),
  );
});
afterAll(() => rmSync(scratch, { recursive: true }));

const resolved = (type) => resolveTemplate(template.toJSON(), {}, 'https://api.invalid').ofType(type);
const propertiesOf = (type) => resolved(type).map(({ properties }) => properties);
const functions = () =>
  Object.fromEntries(
    resolved('AWS::Lambda::Function').map(({ metadata, properties }) => [
      metadata['wisp:bundle'],
      properties,
    ]),
  );

describe('synthesis', () => {
  it('gives the template that the local host runs', async () => {
    expect(await readBuiltTemplate()).toEqual(template.toJSON());
  });

  it('fails on a cdk-nag finding and on a template error', () => {
    const outdir = join(scratch, 'bad');
    const stack = new Stack(checkedApp({ outdir }), 'Bad');
    new Queue(stack, 'Plaintext');
    new CfnResource(stack, 'Misspelt', { type: 'AWS::SNS::Topic', properties: { TopicNmae: 'x' } });
    const quiet = vi.spyOn(console, 'error').mockImplementation(() => {});
    expect(() => stack.node.root.synth()).toThrow(
      /AwsSolutions-SQS4.*TopicNmae|TopicNmae.*AwsSolutions-SQS4/s,
    );
    quiet.mockRestore();
  });

  it('fixes no name that a second stack in the account would also want', () => {
    const names = (source: Template) =>
      Object.values(source.toJSON().Resources)
        .flatMap(({ Type, Properties = {} }) =>
          Object.entries(Properties).map(([key, value]) => ({ Type, key, value })),
        )
        .filter(({ key, value }) => key.endsWith('Name') && typeof value === 'string')
        // These name something inside their own resource or its parent.
        .filter(({ key }) => !['PolicyName', 'StageName', 'MetricName'].includes(key));
    expect([...names(template), ...names(second)]).toEqual([]);
    expect(resolveTemplate(template.toJSON(), {}, 'https://api.invalid').exports).toEqual({
      DeletionLock: 'wisp:has-models-or-leftovers',
    });
  });
});

describe('the template', () => {
  it('keeps the table, the bucket and the key together, under their released ids, and nothing else', () => {
    const kept = Object.entries(template.toJSON().Resources).filter(
      ([, { DeletionPolicy = 'Delete' }]) => DeletionPolicy !== 'Delete',
    );
    expect(kept.map(([id]) => id).sort()).toEqual(['Bucket', 'KeySecret', 'Table']);
    for (const [, resource] of kept) {
      expect(resource).toMatchObject({
        DeletionPolicy: 'RetainExceptOnCreate',
        UpdateReplacePolicy: 'Retain',
      });
    }
    template.hasResourceProperties('AWS::DynamoDB::Table', {
      BillingMode: 'PAY_PER_REQUEST',
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
    });
    expect(propertiesOf('AWS::S3::Bucket')[0]).not.toHaveProperty('VersioningConfiguration');
  });

  it('deletes the guard before every other resource, none of which a condition may leave out', () => {
    const { DeletionGuard, ...others } = template.toJSON().Resources;
    expect(DeletionGuard.DependsOn.toSorted()).toEqual(Object.keys(others).sort());
    expect(Object.values(others).filter(({ Condition }) => Condition)).toEqual([]);
    // A locked stack could not be upgraded to another value.
    template.hasOutput('DeletionLock', { Value: 'wisp' });
  });

  it('leaves its own state unused after a restore, and keeps its tag on EC2', () => {
    const key = 'arn:aws:secretsmanager:us-east-1:000000000000:secret:old-key';
    const users = (parameters) => {
      const restored = resolveTemplate(template.toJSON(), parameters, 'https://api.invalid');
      const types = ['AWS::Lambda::Function', 'AWS::IAM::Policy', 'AWS::CloudWatch::Alarm'];
      return JSON.stringify(types.flatMap((type) => restored.ofType(type)));
    };
    const inPlace = users({ RestoredTable: 'old-table' });
    expect(inPlace).toMatch(/"WISP_TABLE":"old-table".*:table\/old-table"/);
    expect(inPlace).toMatch(/"WISP_OWNER_TAG":"wisp-table".*ResourceTag\/wisp-table":"wisp-table"/);
    const anew = users({
      RestoredTable: 'old-table',
      RestoredBucket: 'old-bucket',
      RestoredKey: key,
      Ec2OwnerTag: 'first',
    });
    expect(anew).toContain(`"Resource":"${key}"`);
    expect(anew).not.toMatch(/wisp-bucket|wisp-keysecret|wisp-table"[^:]/);
  });

  it('holds no secret value and no reference that would fetch one', () => {
    expect(propertiesOf('AWS::SecretsManager::Secret').map((secret) => Object.keys(secret).sort())).toEqual([
      ['Description', 'GenerateSecretString'],
      ['Description', 'GenerateSecretString'],
    ]);
    expect(JSON.stringify(template.toJSON())).not.toContain('{{resolve:');
    template.hasOutput('AdminSecretArn', { Value: { Ref: 'AdminSecret' } });
  });

  it("asks no more of API Gateway's control plane than its burst of 40, at two calls for each resource", () => {
    const types = Object.values(template.toJSON().Resources).map(({ Type }) => Type);
    expect(types.filter((type) => type.startsWith('AWS::ApiGateway')).length).toBeLessThanOrEqual(20);
  });

  it('has one greedy route beside those that reach a cloud, and one permission for them', () => {
    const keysTo = (integration) =>
      propertiesOf('AWS::ApiGatewayV2::Route')
        .filter(({ Target }) => integration.test(JSON.stringify(Target)))
        .map(({ RouteKey }) => RouteKey);
    expect(keysTo(/proxyhandler/)).toEqual(['ANY /v1/{proxy+}']);
    expect(keysTo(/cloudhandler/)).toEqual(
      Object.values(routes).flatMap(({ method, path, reachesCloud }) =>
        reachesCloud ? `${method} ${path}` : [],
      ),
    );

    template.resourcePropertiesCountIs(
      'AWS::Lambda::Permission',
      {
        Principal: 'apigateway.amazonaws.com',
        FunctionName: { 'Fn::GetAtt': [Match.stringLikeRegexp('^ApiFunction'), 'Arn'] },
      },
      1,
    );
  });

  it("throttles both APIs as told, by default within every region's burst, and alarms at over half of that", () => {
    for (const [parameters, rate, burst, Threshold] of [
      [{}, 100, 1000, 10_000],
      [{ RequestRate: '500', RequestBurst: '1250' }, '500', '1250', '50000'],
    ]) {
      const given = resolveTemplate(template.toJSON(), parameters, 'https://api.invalid');
      const limits = { ThrottlingRateLimit: rate, ThrottlingBurstLimit: burst };
      expect(
        given.ofType('AWS::ApiGatewayV2::Stage').map(({ properties }) => properties.DefaultRouteSettings),
      ).toEqual([limits, limits]);
      const alarms = given.ofType('AWS::CloudWatch::Alarm').map(({ properties }) => properties);
      const overHalf = { Statistic: 'Sum', Period: 180, EvaluationPeriods: 5, Threshold };
      expect(alarms.filter(({ AlarmName }) => AlarmName.startsWith('wisp-Many'))).toMatchObject([
        { ...overHalf, MetricName: 'Count' },
        { ...overHalf, MetricName: 'Invocations' },
      ]);
    }
    for (const RequestRate of ['0', '-1', '1.5', '1e3', '100000'])
      expect(() => resolveTemplate(template.toJSON(), { RequestRate }, '')).toThrow('a whole number');
  });

  it('subscribes the address that it is given to the alarms', () => {
    const subscriptions = (parameters) =>
      resolveTemplate(template.toJSON(), parameters, '').ofType('AWS::SNS::Topic')[0].properties.Subscription;
    expect(subscriptions({})).toBeUndefined();
    expect(subscriptions({ AlarmEmail: 'ops+wisp@example.com' })).toEqual([
      { Protocol: 'email', Endpoint: 'ops+wisp@example.com' },
    ]);
    for (const AlarmEmail of ['ops', 'a@example.com,b@example.com', 'Ops <ops@example.com>'])
      expect(() => subscriptions({ AlarmEmail })).toThrow('one email address');
  });

  it('authorizes and throttles the WebSocket, and logs its access when asked to', () => {
    template.hasResourceProperties('AWS::ApiGatewayV2::Route', {
      RouteKey: '$connect',
      AuthorizationType: 'CUSTOM',
    });
    const stage = (parameters) =>
      resolveTemplate(template.toJSON(), parameters, 'https://api.invalid')
        .ofType('AWS::ApiGatewayV2::Stage')
        .find(({ properties }) => properties.StageName === 'wake').properties;
    expect(stage({})).toMatchObject({
      DefaultRouteSettings: { ThrottlingRateLimit: 100 },
      AccessLogSettings: undefined,
    });
    expect(stage({ SocketAccessLogs: 'true' }).AccessLogSettings.DestinationArn).toMatch(/log-group:/);
  });

  it('runs each function on arm64, with a log that expires and no reserved concurrency', () => {
    expect(Object.keys(functions()).sort()).toEqual(Object.keys(FUNCTION_TIMEOUTS).sort());
    for (const [name, properties] of Object.entries(functions())) {
      expect(properties).toMatchObject({ Architectures: ['arm64'], Timeout: FUNCTION_TIMEOUTS[name] });
      expect(properties).toHaveProperty('LoggingConfig.LogGroup');
      expect(properties).not.toHaveProperty('ReservedConcurrentExecutions');
    }
    template.allResourcesProperties('AWS::Logs::LogGroup', { RetentionInDays: 30 });
  });

  it('grants named actions on named resources only', () => {
    const statements = propertiesOf('AWS::IAM::Policy').flatMap(
      ({ PolicyDocument }) => PolicyDocument.Statement,
    );
    expect(statements.flatMap(({ Action }) => Action).filter((action) => action.includes('*'))).toEqual([]);
    // EC2's grants are bounded by tags instead, as test/real/ec2.test.ts checks.
    const bounded = statements.filter(
      ({ Action }) => ![Action].flat().every((action) => action.startsWith('ec2:')),
    );
    const wildcards = bounded.flatMap(({ Resource }) => Resource).filter((arn) => arn.includes('*'));
    expect([...new Set(wildcards)].sort()).toEqual([
      '*',
      expect.stringMatching(/:cloudformation:.*:stack\/wisp-lock-00000000-\*$/),
      expect.stringMatching(/:execute-api:.*\/wake\/POST\/@connections\/\*$/),
      expect.stringMatching(/^arn:aws:kms:\*:\d+:key\/\*$/),
      expect.stringMatching(/:function:wisp-destroymodelfunction\w+:\*$/),
      'arn:aws:s3:::wisp-bucket/models/*',
      expect.stringMatching(/:schedule\/wisp-schedulegroup\/\*$/),
      'arn:aws:ssm:*::parameter/aws/service/canonical/ubuntu/server/*',
      expect.stringMatching(/:execution:wisp-destroymachine:\*$/),
    ]);
    expect(bounded.filter(({ Resource }) => Resource === '*')).toMatchObject([
      { Action: ['cloudformation:ListStacks', 'scheduler:ListSchedules'] },
    ]);
    for (const role of propertiesOf('AWS::IAM::Role')) expect(role).not.toHaveProperty('ManagedPolicyArns');
  });

  it('sends what the worker cannot take or handle to a dead-letter queue', () => {
    const [{ arn }] = resolved('AWS::SQS::Queue');
    const targets = propertiesOf('AWS::Events::Rule').flatMap(({ Targets }) => Targets);
    expect(targets.map(({ DeadLetterConfig }) => DeadLetterConfig.Arn)).toEqual([arn, arn]);
    expect(functions().worker.DeadLetterConfig.TargetArn).toBe(arn);
  });

  it('has valid state machines, with a task state for each destroy task', () => {
    const definitions = Object.fromEntries(
      resolved('AWS::StepFunctions::StateMachine').map(({ logicalId, properties }) => [
        logicalId,
        JSON.parse(properties.DefinitionString),
      ]),
    );
    for (const definition of [definitions.DestroyMachine, definitions.TimerMachine]) {
      const { isValid, errorsText } = validateDefinition(definition);
      expect(isValid, errorsText()).toBe(true);
    }
    for (const task of DESTROY_TASKS) {
      expect(definitions.DestroyMachine.States[task]).toMatchObject({ Type: 'Task', Parameters: { task } });
    }
  });

  it('reports every alarm to the topic, and points each to its section of the runbook', () => {
    const alarms = propertiesOf('AWS::CloudWatch::Alarm');
    const sections = readFileSync('docs/runbook.md', 'utf8')
      .split(/^## /m)
      .find((part) => part.startsWith('Alarms'))
      .split(/^### /m)
      .slice(1);
    const names = alarms.map(({ AlarmName }) => AlarmName.replace('wisp-', ''));
    expect(sections.map((section) => section.split('\n')[0]).sort()).toEqual(names.toSorted());
    for (const section of sections) expect(section).toMatch(/Meaning\..*Diagnosis\..*Fix\./s);
    const [topic] = resolved('AWS::SNS::Topic');
    for (const [index, { AlarmDescription, AlarmActions, Metrics }] of alarms.entries()) {
      expect(AlarmActions).toEqual([topic.arn]);
      expect(Metrics, 'MiniStack refuses metric math').toBeUndefined();
      expect(AlarmDescription).toContain(`docs/runbook.md#${names[index].toLowerCase()}`);
    }
    template.hasResourceProperties('AWS::CloudWatch::Alarm', {
      Namespace: 'Wisp',
      MetricName: 'OldestLeftoverSeconds',
      Dimensions: [{ Name: 'Table', Value: template.toJSON().Outputs.TableName.Value }],
      Threshold: 6 * 3600,
    });
    template.hasResourceProperties('AWS::CloudWatch::Alarm', {
      MetricName: 'RemoteOutageSeconds',
      Threshold: 900,
    });
  });

  it('takes only durations for its settings, and gives them to every function', () => {
    for (const { parameter, variable, minimum } of Object.values(CONTROLLER_SETTINGS)) {
      const pattern = new RegExp(template.toJSON().Parameters[parameter].AllowedPattern);
      const tried = ['', '90s', '1h30m', '1.5m', '0', '5', '5 m', 'soon'];
      expect(tried.filter((text) => pattern.test(text))).toEqual(tried.slice(0, minimum === 0 ? 5 : 4));
      template.allResourcesProperties('AWS::Lambda::Function', {
        Environment: { Variables: { [variable]: { Ref: parameter } } },
      });
    }
  });

  it('lets through no duration that the functions would refuse', () => {
    const amounts =
      '0 00 0.0001 0.01 0.1 0.999 1 59 60 99 99.9 100 0100 719 719.9 720 720.1 721 999 1000 9999 43201 999999 2592001 2592000001';
    const parts = amounts.split(' ').flatMap((amount) => ['h', 'm', 's', 'ms'].map((unit) => amount + unit));
    const tried = [...parts, ...parts.flatMap((first) => parts.map((second) => first + second))];
    for (const [name, { parameter, minimum }] of Object.entries(CONTROLLER_SETTINGS)) {
      const pattern = new RegExp(template.toJSON().Parameters[parameter].AllowedPattern);
      const passed = tried.filter((text) => pattern.test(text));
      expect(passed).toEqual(expect.arrayContaining([formatDuration(minimum), '1000ms', '0.1h', '720h']));
      for (const text of passed) expect(() => parseControllerSetting(name, text), text).not.toThrow();
    }
  });

  it('lets Scheduler do nothing but put events on the bus, and only for this group', () => {
    const [group] = resolved('AWS::Scheduler::ScheduleGroup');
    const role = resolved('AWS::IAM::Role').find(({ logicalId }) => logicalId === 'ScheduleRole');
    expect(role.properties.AssumeRolePolicyDocument.Statement).toMatchObject([
      {
        Principal: { Service: 'scheduler.amazonaws.com' },
        Condition: { StringEquals: { 'aws:SourceAccount': '000000000000', 'aws:SourceArn': group.arn } },
      },
    ]);
    const policies = propertiesOf('AWS::IAM::Policy').filter(({ Roles }) => Roles.includes(role.name));
    expect(policies.flatMap(({ PolicyDocument }) => PolicyDocument.Statement)).toEqual([
      { Effect: 'Allow', Action: 'events:PutEvents', Resource: resolved('AWS::Events::EventBus')[0].arn },
    ]);
  });

  it('refuses the local cloud on AWS', () => {
    expect(Object.values(template.toJSON().Rules).flatMap(({ Assertions }) => Assertions)).toContainEqual(
      expect.objectContaining({ Assert: { 'Fn::Equals': [{ Ref: 'LocalCloudDirectory' }, ''] } }),
    );
  });
});
