// Checks the AWS calls that the stack's functions and state machines made against their synthesized roles.

import { readFile } from 'node:fs/promises';
import { runSimulation } from '@cloud-copilot/iam-simulate';
import { CALL_LOG_VARIABLE } from '../../infra/local/environment.ts';
import type { Call } from '../../infra/local/observer.ts';
import { readBuiltTemplate } from '../../infra/local/stack.ts';
import {
  ACCOUNT,
  type ResolvedTemplate,
  resolveTemplate,
  type Template,
} from '../../infra/local/template.ts';
import { TEST_ROLE } from './engines.ts';

/** Set this to a file's path in the environment of every command that may start a host. */
export { CALL_LOG_VARIABLE };

/** What KMS gives a new key, by which the account's IAM policies decide who may use it. */
const DEFAULT_KEY_POLICY = {
  Version: '2012-10-17',
  Statement: [
    { Effect: 'Allow', Principal: { AWS: `arn:aws:iam::${ACCOUNT}:root` }, Action: 'kms:*', Resource: '*' },
  ],
};

/** Throws unless the file holds at least one call, and every call in it is granted. */
export async function assertCallsGranted(callLogPath: string) {
  const lines = (await readFile(callLogPath, 'utf8')).split('\n').filter(Boolean);
  if (lines.length === 0) throw new Error(`${callLogPath} holds no calls`);
  const denied = await deniedCalls(lines.map((line) => JSON.parse(line)));
  if (denied.length > 0) throw new Error(`AWS would deny these calls:\n${denied.join('\n')}`);
}

/** Describes each distinct call that its role does not allow. */
export async function deniedCalls(calls: Call[], template?: Template) {
  const resolved = resolveTemplate(template ?? (await readBuiltTemplate()), {}, 'https://api.invalid');
  const distinct = new Map(calls.map((call) => [JSON.stringify(call), call]));
  const denied: string[] = [];
  for (const call of distinct.values()) {
    if (call.role === TEST_ROLE || (await isGranted(call, resolved))) continue;
    denied.push(`${call.role.split('/').at(-1)}: ${call.action} on ${call.resource}`);
  }
  return denied;
}

async function isGranted({ role, action, resource, context }: Call, template: ResolvedTemplate) {
  const identityPolicies = template
    .ofType<{ Roles: string[]; PolicyDocument: object }>('AWS::IAM::Policy')
    .filter(({ properties }) => properties.Roles.some((name) => role.endsWith(`:role/${name}`)))
    .map(({ name, properties }) => ({ name, policy: properties.PolicyDocument }));
  const assumed = template
    .ofType<{ AssumeRolePolicyDocument: object }>('AWS::IAM::Role')
    .find(({ arn }) => action === 'sts:AssumeRole' && arn === resource);
  const result = await runSimulation(
    {
      request: {
        principal: role,
        action,
        resource: { resource, accountId: ACCOUNT },
        contextVariables: context ?? {},
      },
      identityPolicies,
      resourcePolicy: action.startsWith('kms:')
        ? DEFAULT_KEY_POLICY
        : assumed?.properties.AssumeRolePolicyDocument,
      serviceControlPolicies: [],
      resourceControlPolicies: [],
    },
    {},
  );
  if (result.resultType === 'error') {
    throw new Error(`cannot simulate ${action} on ${resource}: ${JSON.stringify(result.errors)}`);
  }
  return result.overallResult === 'Allowed';
}
