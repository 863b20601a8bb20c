import { beforeAll, expect, test } from 'vitest';
import { readBuiltTemplate } from '../../../infra/local/stack.ts';
import { ACCOUNT } from '../../../infra/local/template.ts';
import { deniedCalls } from '../../support/iam.ts';
import type { World } from './world.ts';

export function describePolicy(world: World): void {
  let calls;
  beforeAll(() => {
    // The simulator is slow, so calls that differ only in their ids are judged once.
    const general = world.ec2.calls.map(({ resource, context = {}, ...call }) => ({
      ...call,
      resource: resource.replace(/-[0-9a-f]{8,17}$/, '-0'),
      context: Object.fromEntries(
        Object.entries(context).map(([key, value]) => [
          key,
          /(Name|controller|model|resource)$/.test(key) ? 'any' : value,
        ]),
      ),
    }));
    calls = [...new Map(general.map((call) => [JSON.stringify(call), call])).values()];
  });

  const withContext = (call, change) => ({
    ...call,
    context: Object.fromEntries(Object.entries(call.context).flatMap(([key, value]) => change(key, value))),
  });
  async function allowed(tried) {
    expect(tried).not.toEqual([]);
    const denials = await Promise.all(tried.map((call) => deniedCalls([call])));
    return tried.filter((_, index) => denials[index].length === 0);
  }
  const onOurKinds = () =>
    calls.filter(
      ({ action, resource }) =>
        action !== 'ec2:CreateTags' && /:(instance|volume|security-group)\//.test(resource),
    );

  test('allows every call that the cloud made, and no other action of EC2', async () => {
    // The simulator knows no parameter without an account, as public ones are, so both sides are given one.
    const withAccount = (value) =>
      JSON.parse(JSON.stringify(value).replaceAll('::parameter/', `:${ACCOUNT}:parameter/`));
    const template = await readBuiltTemplate();
    expect(await deniedCalls(withAccount(calls), withAccount(template))).toEqual([]);
    const statements = Object.values(template.Resources).flatMap(
      ({ Properties }) => Properties?.PolicyDocument?.Statement ?? [],
    );
    const ofEc2 = (actions) => new Set(actions.filter((action) => action.startsWith('ec2:')));
    expect(ofEc2(statements.flatMap(({ Action }) => Action))).toEqual(
      ofEc2(calls.map(({ action }) => action)),
    );
  });

  test('refuses each of them on what is untagged', async () => {
    const untag = (key, value) => (key.includes('Tag/') ? [] : [[key, value]]);
    expect(await allowed(onOurKinds().map((call) => withContext(call, untag)))).toEqual([]);
  });

  test("refuses each of them on what is another controller's", async () => {
    const retag = (key, value) => [[key, key.endsWith('/wisp-table') ? 'another' : value]];
    expect(await allowed(onOurKinds().map((call) => withContext(call, retag)))).toEqual([]);
  });

  test("lets EC2 use the account's keys for the worker, which cannot use one itself", async () => {
    const use = (name, context) => ({
      role: calls[0].role,
      action: `kms:${name}`,
      resource: `arn:aws:kms:us-east-1:${ACCOUNT}:key/1234abcd-12ab-34cd-56ef-1234567890ab`,
      context,
    });
    const viaEc2 = { 'kms:ViaService': 'ec2.us-east-1.amazonaws.com' };
    const forVolume = { ...viaEc2, 'kms:GrantIsForAWSResource': 'true' };
    const needed = [
      'CreateGrant',
      'Decrypt',
      'DescribeKey',
      'GenerateDataKeyWithoutPlaintext',
      'ReEncryptTo',
    ];
    expect(await deniedCalls(needed.map((name) => use(name, forVolume)))).toEqual([]);
    expect(await allowed([...needed.map((name) => use(name, {})), use('CreateGrant', viaEc2)])).toEqual([]);
  });

  test('refuses to tag what exists, and to launch without IMDSv2', async () => {
    const without = (name) =>
      calls
        .filter(({ context }) => name in context)
        .map((call) => withContext(call, (key, value) => (key === name ? [] : [[key, value]])));
    expect(await allowed(without('ec2:CreateAction'))).toEqual([]);
    expect(await allowed(without('ec2:MetadataHttpTokens'))).toEqual([]);
  });
}
