// The limits are those of Scheduler's API model.

import * as z from 'zod';
import { parseJson } from '../../../shared/contract/text/json.ts';
import { ServiceError, Unsupported } from '../service.ts';

const MAX_INPUT_BYTES = 256 * 1024;
const MAX_PAGE = 100;

const name = z.string().regex(/^[\w.-]{1,64}$/);
const GroupName = name.default('default');

export const createRequest = z.strictObject({
  Name: name,
  GroupName,
  ClientToken: z.string().optional(),
  ScheduleExpression: z.string(),
  FlexibleTimeWindow: z.strictObject({ Mode: z.literal('OFF') }),
  Target: z.strictObject({
    Arn: z.string(),
    RoleArn: z.string(),
    EventBridgeParameters: z.strictObject({
      Source: z.string().min(1).max(256),
      DetailType: z.string().min(1).max(128),
    }),
    Input: z
      .string()
      .refine((text) => Buffer.byteLength(text) <= MAX_INPUT_BYTES, 'it is over 256 KB')
      .refine((text) => parseJson(text) !== undefined, 'it is not JSON'),
    // The bus is in this process, so there is never a failed delivery to try again.
    RetryPolicy: z
      .strictObject({
        MaximumRetryAttempts: z.int().min(0).max(185).optional(),
        MaximumEventAgeInSeconds: z.int().min(60).max(86_400).optional(),
      })
      .optional(),
  }),
});
export type ScheduleDefinition = z.infer<typeof createRequest>;

export const deleteRequest = z.strictObject({ Name: name, GroupName });

export const listRequest = z.strictObject({
  GroupName: name.optional(),
  NamePrefix: name.optional(),
  NextToken: z.string().optional(),
  MaxResults: z.coerce.number().int().min(1).max(MAX_PAGE).default(MAX_PAGE),
});

export function checked<Request>(schema: z.ZodType<Request>, input: unknown): Request {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const [unknown] = result.error.issues.flatMap((issue) =>
    issue.code === 'unrecognized_keys' ? issue.keys : [],
  );
  if (unknown) throw new Unsupported(`Scheduler's option ${unknown}`);
  throw new ServiceError('ValidationException', z.prettifyError(result.error));
}
