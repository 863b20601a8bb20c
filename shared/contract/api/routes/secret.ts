import * as z from 'zod';
import { applicationName } from '../../names.ts';
import type { Route } from '../route.ts';
import { empty, inModel, message, pageOf, paging } from '../schemas/common.ts';
import { inRun } from '../schemas/hook.ts';
import { revisionNumber, secretContent, secretId, secretName } from '../schemas/secret.ts';
import { secretIndex, secretInfo } from '../schemas/secret-report.ts';

const ofSecret = { ...inModel, secret: secretName };
const revision = z.coerce.number().int().positive().optional();
const forApplications = z.strictObject({
  ...ofSecret,
  applications: z.array(applicationName).min(1).max(40),
});

/** No reply to a change holds content, since replies are stored for a repeated request. */
export const secretRoutes = {
  listSecrets: {
    method: 'GET',
    path: '/v1/models/{model}/secrets',
    access: 'read',
    action: 'list secrets',
    input: z.strictObject({ ...inModel, ...paging }),
    output: pageOf(secretInfo),
  },
  showSecret: {
    method: 'GET',
    path: '/v1/models/{model}/secrets/{secret}',
    access: 'read',
    action: 'show secret',
    description: "`secret` is an id, or the name of a user's secret.",
    input: z.strictObject(ofSecret),
    output: secretInfo,
  },
  revealSecret: {
    method: 'GET',
    path: '/v1/models/{model}/secrets/{secret}/content',
    access: 'admin',
    action: 'reveal secret',
    description: 'Gives the latest revision unless another is asked for. Values are in base64.',
    input: z.strictObject({ ...ofSecret, revision }),
    output: z.object({ revision: revisionNumber, content: secretContent }),
  },
  addSecret: {
    method: 'POST',
    path: '/v1/models/{model}/secrets',
    access: 'write',
    action: 'add secret',
    description: 'Values are in base64.',
    input: z.strictObject({
      ...inModel,
      name: secretName,
      description: message.optional(),
      content: secretContent,
    }),
    output: z.object({ id: secretId }),
  },
  updateSecret: {
    method: 'PATCH',
    path: '/v1/models/{model}/secrets/{secret}',
    access: 'write',
    action: 'update secret',
    description: 'Content that differs from the latest revision makes a new one.',
    input: z.strictObject({
      ...ofSecret,
      name: secretName.optional(),
      description: message.optional(),
      content: secretContent.optional(),
      autoPrune: z.boolean().optional(),
    }),
    output: z.object({ revision: revisionNumber }),
  },
  removeSecret: {
    method: 'DELETE',
    path: '/v1/models/{model}/secrets/{secret}',
    access: 'write',
    action: 'remove secret',
    description: 'Removes one revision, or the whole secret. A secret goes with its last revision.',
    input: z.strictObject({ ...ofSecret, revision }),
    output: empty,
  },
  grantSecret: {
    method: 'POST',
    path: '/v1/models/{model}/secrets/{secret}/grants',
    access: 'write',
    action: 'grant secret',
    input: forApplications,
    output: empty,
  },
  revokeSecret: {
    method: 'POST',
    path: '/v1/models/{model}/secrets/{secret}/revocations',
    access: 'write',
    action: 'revoke secret',
    input: forApplications,
    output: empty,
  },
} as const satisfies Record<string, Route>;

export const hookSecretRoutes = {
  readSecretIndex: {
    method: 'GET',
    path: '/v1/agent/runs/{run}/secrets',
    access: 'agent',
    action: 'read secrets',
    input: z.strictObject(inRun),
    output: secretIndex,
  },
  readSecret: {
    method: 'GET',
    path: '/v1/agent/runs/{run}/secret-content',
    access: 'agent',
    action: 'read secret',
    description:
      'Gives the latest revision unless the tracked one is asked for, and `info` to its owner. ' +
      "It changes nothing: what a unit tracks commits with its hook's writes.",
    input: z.strictObject({ ...inRun, id: secretId, source: z.uuid().optional(), revision }),
    output: z.object({ revision: revisionNumber, content: secretContent, info: secretInfo.optional() }),
  },
} as const satisfies Record<string, Route>;
