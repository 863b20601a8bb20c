// The stack, deployed into moto and run there. CloudFormation, DynamoDB, S3, EventBridge, Step Functions and EC2
// are an engine that Wisp did not write, and the functions are the bundles that the deploy uploaded.

import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { EC2 } from '@aws-sdk/client-ec2';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { SFN } from '@aws-sdk/client-sfn';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { WispClient } from '../../shared/contract/api/client.ts';
import { readStatus } from '../../shared/contract/api/paging.ts';
import { Charms } from '../support/charms.ts';
import { eventually, newCli, ROOT } from '../support/cli.ts';
import { IMAGES } from '../support/ec2.ts';
import { startMotoAccount } from '../support/moto-account.ts';

const REGION = 'eu-west-1';
const DEPLOY_MS = 400_000;
const charms = new Charms();
const charm = charms.write('web');
let account, cli, stacks, ec2, bootstrapped;

const run = (command) => cli.run(command, { env: account.environment });
const ok = (command) => cli.ok(command, { env: account.environment });
const stackOf = async (StackName) => (await stacks.describeStacks({ StackName })).Stacks[0];

async function clientOf(controller) {
  const { apiUrl, token } = (await cli.records()).find(({ name }) => name === controller);
  return new WispClient({ url: apiUrl, token });
}

async function physicalId(StackName, LogicalResourceId) {
  const { StackResourceDetail } = await stacks.describeStackResource({ StackName, LogicalResourceId });
  return StackResourceDetail.PhysicalResourceId;
}

/** A model with one unit on an instance. No agent runs there, so the unit has no hook to wait for. */
async function modelWithInstance(controller, name) {
  const model = `${controller}:${name}`;
  const client = await clientOf(controller);
  const { uuid } = await client.call('addModel', { name });
  await ok(`deploy ${charm} -m ${model} --constraints image-id=${Object.values(IMAGES)[0]}`);
  const InstanceId = await eventually(async () => {
    const { machines } = await readStatus(client, name);
    expect(machines[0]['instance-id'], JSON.stringify(machines)).toMatch(/^i-/);
    return machines[0]['instance-id'];
  });
  return {
    model,
    uuid,
    id: InstanceId,
    protect: (Value) => ec2.modifyInstanceAttribute({ InstanceId, DisableApiTermination: { Value } }),
    async state() {
      const { Reservations } = await ec2.describeInstances({ InstanceIds: [InstanceId] });
      return Reservations[0].Instances[0].State.Name;
    },
  };
}

async function leftoversOf(controller, { id }) {
  const { items } = await (await clientOf(controller)).call('listLeftovers', {});
  return items.filter((each) => JSON.stringify(each).includes(id));
}

beforeAll(async () => {
  [account, cli] = await Promise.all([startMotoAccount(REGION), newCli()]);
  [stacks, ec2] = [new CloudFormation(account.clientConfig), new EC2(account.clientConfig)];
  // moto is slow to answer its first call to EC2.
  [bootstrapped] = await Promise.all([
    ok(`bootstrap aws/${REGION} prod --config force-grace=20s`),
    ec2.describeVpcs(),
  ]);
}, DEPLOY_MS);

afterAll(async () => {
  await cli?.stop();
  await account?.stop();
  charms.dispose();
});

describe('bootstrap aws', () => {
  test('prepares the account, deploys with progress and registers the admin', async () => {
    expect(bootstrapped.stdout).toMatch(
      /CDKToolkit is deployed first[\s\S]*CREATE_COMPLETE[\s\S]*"prod" is running/,
    );
    expect(await cli.json('whoami')).toMatchObject({ controller: 'prod', user: 'admin' });
    const { Outputs, Parameters } = await stackOf('Wisp-prod');
    expect(Parameters).toContainEqual({ ParameterKey: 'ForceGrace', ParameterValue: '20s' });

    const SecretId = Outputs.find(({ OutputKey }) => OutputKey === 'AdminSecretArn').OutputValue;
    const { SecretString } = await new SecretsManager(account.clientConfig).getSecretValue({ SecretId });
    expect(bootstrapped.output + JSON.stringify(Outputs) + account.log.join()).not.toContain(SecretString);
  });

  test('refuses a name whose stack exists, and says how to register that one', async () => {
    const other = await newCli();
    const refused = await other
      .run('bootstrap aws prod', { env: account.environment })
      .finally(() => other.stop());
    expect(refused).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('wisp register --stack Wisp-prod'),
    });
  });
});

describe('destroy-model, on a second stack from a plain cdk deploy', () => {
  beforeAll(async () => {
    // moto finds a change set by its name alone, so this stack's must not have the usual one.
    const flags = ['-c', 'name=Plain', '--require-approval', 'never', '--change-set-name', 'plain'];
    await promisify(execFile)('npx', ['cdk', 'deploy', ...flags, '--output', join(cli.scratch, 'cdk.out')], {
      cwd: ROOT,
      env: { ...process.env, ...account.environment, CDK_DISABLE_CLI_TELEMETRY: 'true' },
    });
    await ok('register --stack Plain --name plain');
  }, DEPLOY_MS);

  test.concurrent('deletes the instance and the security groups', async () => {
    const instance = await modelWithInstance('plain', 'orderly');
    const groups = async () =>
      (await ec2.describeSecurityGroups({ Filters: [{ Name: 'tag:wisp-model', Values: [instance.uuid] }] }))
        .SecurityGroups;
    expect(await groups()).toHaveLength(2);

    await ok(`destroy-model ${instance.model} --no-prompt --fail-on-leftovers`);
    expect(await instance.state()).toBe('terminated');
    expect(await groups()).toEqual([]);
  });

  test.concurrent('without force, stops at the deadline with its blocker and later finishes by itself', async () => {
    const instance = await modelWithInstance('plain', 'blocked');
    await instance.protect(true);
    expect((await run(`destroy-model ${instance.model} --no-prompt --timeout 2s`)).code).toBe(3);
    await eventually(async () =>
      expect((await ok(`why -m ${instance.model}`)).stdout).toContain('disableApiTermination'),
    );
    expect(await leftoversOf('plain', instance)).toEqual([]);

    await instance.protect(false);
    const client = await clientOf('plain');
    await eventually(
      async () => expect((await client.call('destruction', { model: instance.uuid })).phase).toBe('done'),
      100_000,
    );
    expect(await instance.state()).toBe('terminated');
  });

  test.concurrent('with force, takes over, ends at the deadline and keeps the instance as a leftover', async () => {
    const instance = await modelWithInstance('plain', 'forced');
    await instance.protect(true);
    await ok(`destroy-model ${instance.model} --no-prompt --detach`);
    const forced = await run(
      `destroy-model ${instance.model} --no-prompt --force --timeout 3s --fail-on-leftovers`,
    );
    expect(forced).toMatchObject({ code: 4, stderr: expect.stringContaining(instance.id) });
    expect(await instance.state()).toBe('running');

    await instance.protect(false);
    const [leftover] = await leftoversOf('plain', instance);
    await run(`retry-leftover ${leftover.id} -c plain`);
    await eventually(async () => expect(await leftoversOf('plain', instance)).toEqual([]));
    expect(await instance.state()).toBe('terminated');
  });

  test.concurrent('with force and no wait, leaves nothing over when the cloud answers', async () => {
    const instance = await modelWithInstance('plain', 'hasty');
    await ok(`destroy-model ${instance.model} --no-prompt --force --no-wait --fail-on-leftovers`);
    expect(await instance.state()).toBe('terminated');
  });

  test.concurrent('with force and no time, removes the model at once and deletes the instance afterwards', async () => {
    const instance = await modelWithInstance('plain', 'instant');
    await ok(`destroy-model ${instance.model} --no-prompt --force --timeout 0`);
    await ok('add-model instant -c plain --no-switch');
    await eventually(async () => expect(await instance.state()).toBe('terminated'));
    await eventually(async () => expect(await leftoversOf('plain', instance)).toEqual([]));
  });

  test("ran in moto's Step Functions, and purged the models from its table", async () => {
    const stateMachineArn = await physicalId('Plain', 'DestroyMachine');
    const TableName = await physicalId('Plain', 'Table');
    await eventually(async () => {
      const sfn = new SFN(account.clientConfig);
      const { executions } = await sfn.listExecutions({ stateMachineArn });
      const outcomeOf = async ({ status, executionArn }) => {
        if (status !== 'FAILED') return status;
        const { events } = await sfn.getExecutionHistory({ executionArn });
        return `FAILED after ${JSON.stringify(events.slice(-3))}`;
      };
      const outcomes = await Promise.all(executions.map(outcomeOf));
      expect(outcomes.filter((each) => each === 'SUCCEEDED').length).toBeGreaterThanOrEqual(5);
      expect(outcomes.filter((each) => !['SUCCEEDED', 'ABORTED'].includes(each))).toEqual([]);
    });
    const { Items } = await new DynamoDB(account.clientConfig).scan({ TableName });
    expect(Items.map(({ pk }) => pk.S).filter((pk) => /^(model|data|presence|log)#/.test(pk))).toEqual([]);
  });
});

describe('the rest of its life', () => {
  test('upgrade-controller changes the named setting, and keeps the others and the users', {
    timeout: DEPLOY_MS,
  }, async () => {
    await ok('upgrade-controller prod --config destroy-timeout=1h');
    const { StackStatus, Parameters } = await stackOf('Wisp-prod');
    expect(StackStatus).toBe('UPDATE_COMPLETE');
    expect(Parameters).toContainEqual({ ParameterKey: 'DestroyTimeout', ParameterValue: '1h' });
    expect(Parameters).toContainEqual({ ParameterKey: 'ForceGrace', ParameterValue: '20s' });
    expect(await cli.json('whoami -c prod')).toMatchObject({ user: 'admin' });
  });

  test('destroy-controller refuses over models and leftovers until told, and names what it retains', async () => {
    const instance = await modelWithInstance('prod', 'last');
    await instance.protect(true);
    const destroy = 'destroy-controller prod --no-prompt';
    expect(await run(destroy)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('it has 1 model (last)'),
    });
    const overLeftovers = await run(`${destroy} --destroy-all-models --force --model-timeout 0`);
    expect(overLeftovers).toMatchObject({ code: 3, stderr: expect.stringContaining('--abandon-leftovers') });

    const { StackId } = await stackOf('Wisp-prod');
    const TableName = await physicalId(StackId, 'Table');
    const { stdout, stderr } = await ok(`${destroy} --abandon-leftovers`);
    expect(stderr).toContain(instance.id);
    expect(stdout).toMatch(
      new RegExp(`retained.*\n +DynamoDB table ${TableName}\n +S3 bucket \\S+\n +Secrets Manager`),
    );
    expect((await stackOf(StackId)).StackStatus).toBe('DELETE_COMPLETE');
    expect((await new DynamoDB(account.clientConfig).listTables()).TableNames).toContain(TableName);
    expect((await cli.records()).map(({ name }) => name)).not.toContain('prod');
  });
});
