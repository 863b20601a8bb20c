import * as z from 'zod';
import { LIMITS } from '../../limits.ts';
import { textMap } from './common.ts';

/** Juju's rule, for the name of an action and for each part of a result's key. */
export const ACTION_WORD = /^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$/;

export const actionName = z
  .string()
  .max(200, { abort: true })
  .regex(ACTION_WORD, {
    error: ({ input }) =>
      `${JSON.stringify(input)} is not a valid action name (use lowercase letters, digits and inner hyphens)`,
  });

export const executionGroup = z.string().min(1).max(LIMITS.nameLength);

export const charmAction = z.object({
  description: z.string(),
  /** Whether the action may run beside the hooks of the machine's other units. */
  parallel: z.boolean(),
  executionGroup: executionGroup.optional(),
  schema: textMap(z.unknown()).describe('JSON Schema, draft 4, for its parameters.'),
});
export type CharmAction = z.infer<typeof charmAction>;
