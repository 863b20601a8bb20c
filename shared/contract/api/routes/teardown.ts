import * as z from 'zod';
import {
  applicationName,
  endpointReference,
  machineId,
  modelReference,
  storageId,
  unitName,
} from '../../names.ts';
import type { Route } from '../route.ts';
import { empty, inModel, milliseconds, pageOf, paging } from '../schemas/common.ts';
import {
  auditEvent,
  blockedBy,
  blockerTree,
  destruction,
  entity,
  entityKind,
  leftover,
  removalPlan,
  rootCauses,
  storageChoice,
} from '../schemas/removal.ts';
import { troubles } from '../schemas/status.ts';

const forceFlags = {
  force: z.boolean().default(false),
  noWait: z.boolean().default(false),
  dryRun: z.boolean().default(false),
};

const destroyStorage = z.boolean().default(false);
const removalTarget = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('application'), id: applicationName, destroyStorage }),
  z.strictObject({ kind: z.literal('unit'), id: unitName, destroyStorage }),
  z.strictObject({ kind: z.literal('machine'), id: machineId, keepInstance: z.boolean().default(false) }),
  z.strictObject({ kind: z.literal('saas'), id: applicationName }),
  z.strictObject({ kind: z.literal('offer'), id: applicationName }),
  z.strictObject({ kind: z.literal('storage'), id: storageId, choice: storageChoice }),
  z.strictObject({
    kind: z.literal('relation'),
    id: z.union([z.int().min(0), z.tuple([endpointReference, endpointReference])]),
  }),
]);
export type RemovalTarget = z.infer<typeof removalTarget>;

const leftoverId = z.string().regex(/^[0-9a-z-]{1,64}$/, 'expected the id of a leftover');

export const teardownRoutes = {
  remove: {
    method: 'POST',
    path: '/v1/models/{model}/removals',
    access: 'write',
    action: 'remove',
    description: 'Records a removal, or makes one under way stronger.',
    input: z.strictObject({ ...inModel, target: removalTarget, ...forceFlags }),
    output: z.object({
      entity,
      removal: z.string().optional().describe('Absent in a dry run.'),
      plan: removalPlan,
      blockedBy,
    }),
  },
  removalProgress: {
    method: 'GET',
    path: '/v1/models/{model}/removals/{removal}',
    access: 'read',
    action: 'follow the removal',
    description: 'How far a removal has come. It is done when all that it takes with it has gone.',
    input: z.strictObject({ ...inModel, removal: z.uuid() }),
    output: z.object({
      done: z.boolean(),
      remaining: z.int(),
      causes: rootCauses,
      /** The cloud resources that force stopped waiting for. */
      leftovers: z.array(leftover),
    }),
  },
  why: {
    method: 'GET',
    path: '/v1/models/{model}/blockers',
    access: 'read',
    action: 'list blockers',
    description:
      'One tree for the entity, or one for each removal under way. An entity that is not being removed ' +
      "has none. With them come the entity's or the model's leftovers, and the controller's troubles.",
    input: z.strictObject({ ...inModel, kind: entityKind.optional(), id: z.string().max(200).optional() }),
    output: z.object({
      trees: z.array(blockerTree),
      omitted: z.int(),
      leftovers: z.array(leftover).optional(),
      leftoverCount: z.int().optional().describe('`leftovers` may list only the first of them.'),
      troubles,
    }),
  },
  destroyModel: {
    method: 'POST',
    path: '/v1/models/{model}/destruction',
    access: 'admin',
    action: 'destroy model',
    description:
      'Starts a destroy, joins the one under way, or takes it over with force or a nearer deadline.',
    input: z.strictObject({
      ...inModel,
      ...forceFlags,
      timeoutMs: milliseconds.optional(),
      storage: storageChoice.optional(),
    }),
    output: z.object({
      modelUuid: z.string(),
      effect: z.enum(['started', 'joined', 'took-over']).describe('In a dry run, what would happen.'),
      plan: removalPlan,
    }),
  },
  destruction: {
    method: 'GET',
    path: '/v1/models/{model}/destruction',
    access: 'read',
    action: 'follow the destroy',
    description:
      'Also answers for a model that is gone: by its UUID, or by its name until another model takes ' +
      'that.',
    input: z.strictObject(inModel),
    output: destruction,
  },
  listLeftovers: {
    method: 'GET',
    path: '/v1/leftovers',
    access: 'user',
    action: 'list leftovers',
    description: 'Of the models that the caller may read, or could when they were removed.',
    input: z.strictObject(paging),
    output: pageOf(leftover),
  },
  retryLeftover: {
    method: 'POST',
    path: '/v1/leftovers/{id}/retries',
    access: 'user',
    action: 'retry leftover',
    description:
      'Asks for one more try now. It has been made once the leftover is gone or its `attempts` has ' +
      'grown.',
    input: z.strictObject({
      id: leftoverId,
      stripFinalizers: z.boolean().default(false).describe('Only on Kubernetes, and only for this try.'),
    }),
    output: leftover,
  },
  forgetLeftover: {
    method: 'DELETE',
    path: '/v1/leftovers/{id}',
    access: 'user',
    action: 'forget leftover',
    input: z.strictObject({ id: leftoverId }),
    output: empty,
  },
  listEvents: {
    method: 'GET',
    path: '/v1/events',
    access: 'user',
    action: 'list events',
    description: 'Oldest first. `model` matches every model that has had that name.',
    input: z.strictObject({ ...paging, model: modelReference.optional() }),
    output: pageOf(auditEvent),
  },
} as const satisfies Record<string, Route>;
