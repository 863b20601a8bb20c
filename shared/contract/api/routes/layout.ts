import * as z from 'zod';
import { applicationName, baseName, machineId } from '../../names.ts';
import type { Route } from '../route.ts';
import { charmResourceName } from '../schemas/charm-resource.ts';
import { empty, inModel, pageOf, paging, sha256 } from '../schemas/common.ts';
import { constraintsText } from '../schemas/constraints.ts';
import { annotated, annotations, modelLayout } from '../schemas/layout.ts';
import { firstUnit } from './application.ts';

/** What a client needs to deploy a bundle, and to write one. */
export const layoutRoutes = {
  layout: {
    method: 'GET',
    path: '/v1/models/{model}/layout',
    access: 'read',
    action: "read the model's layout",
    input: z.strictObject(inModel),
    output: modelLayout,
  },
  addUnitWithMachine: {
    method: 'POST',
    path: '/v1/models/{model}/applications/{application}/machines',
    access: 'write',
    action: 'add a unit and its machine',
    description:
      "Makes both or neither. The machine has the application's constraints and base, unless it is given its own.",
    input: z.strictObject({
      ...inModel,
      application: applicationName,
      constraints: constraintsText.optional(),
      base: baseName.optional(),
      first: firstUnit,
    }),
    output: z.object({ unit: z.string(), machine: z.string() }),
  },
  listAnnotations: {
    method: 'GET',
    path: '/v1/models/{model}/annotations',
    access: 'read',
    action: 'read annotations',
    input: z.strictObject({ ...inModel, ...paging }),
    output: pageOf(z.object({ kind: annotated, id: z.string(), values: z.record(z.string(), z.string()) })),
  },
  annotate: {
    method: 'PATCH',
    path: '/v1/models/{model}/annotations/{kind}/{id}',
    access: 'write',
    action: 'annotate',
    description: 'Sets these keys and keeps the others. An empty value deletes its key.',
    input: z.strictObject({
      ...inModel,
      kind: annotated,
      id: z.union([applicationName, machineId]),
      values: annotations,
    }),
    output: empty,
  },
  applicationFile: {
    method: 'GET',
    path: '/v1/models/{model}/applications/{application}/file',
    // Read access is not enough, since a charm resource may hold the password of a registry.
    access: 'write',
    action: 'download',
    description: "Gives a URL for the archive of the application's charm, or for one of its resources.",
    input: z.strictObject({
      ...inModel,
      application: applicationName,
      resource: charmResourceName.optional(),
    }),
    output: z.object({ url: z.string(), sha256, size: z.int() }),
  },
} as const satisfies Record<string, Route>;
