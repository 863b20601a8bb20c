import * as z from 'zod';
import { applicationName, cloudName, credentialName, machineId } from '../../names.ts';
import type { Route } from '../route.ts';
import { cloudInfo, credentialInfo, newCloud, newCredential, resourceInfo } from '../schemas/cloud.ts';
import { empty, inModel, pageOf, paging } from '../schemas/common.ts';
import { constraintsText } from '../schemas/constraints.ts';

const constraints = z.object({ constraints: z.string() });

export const cloudRoutes = {
  listClouds: {
    method: 'GET',
    path: '/v1/clouds',
    access: 'user',
    action: 'list clouds',
    description: 'The first is the one that a model gets when it names none.',
    input: z.strictObject(paging),
    output: pageOf(cloudInfo),
  },
  addCloud: {
    method: 'POST',
    path: '/v1/clouds',
    access: 'superuser',
    reachesCloud: true,
    action: 'add cloud',
    input: newCloud.extend({ credential: newCredential.optional() }),
    output: cloudInfo,
  },
  updateCloud: {
    method: 'PUT',
    path: '/v1/clouds/{cloud}',
    access: 'superuser',
    action: 'update cloud',
    description: 'Keeps its credentials. It is refused while a model or a leftover needs the cloud.',
    input: newCloud.omit({ name: true }).extend({ cloud: cloudName }),
    output: empty,
  },
  removeCloud: {
    method: 'DELETE',
    path: '/v1/clouds/{cloud}',
    access: 'superuser',
    reachesCloud: true,
    action: 'remove cloud',
    description: 'Removes its credentials too. It is refused while a model or a leftover needs the cloud.',
    input: z.strictObject({ cloud: cloudName }),
    output: z.object({ warning: z.string().optional().describe('What is left for the user to delete.') }),
  },
  listCredentials: {
    method: 'GET',
    path: '/v1/credentials',
    access: 'superuser',
    action: 'list credentials',
    input: z.strictObject(paging),
    output: pageOf(credentialInfo),
  },
  addCredential: {
    method: 'POST',
    path: '/v1/clouds/{cloud}/credentials',
    access: 'superuser',
    action: 'add credential',
    input: newCredential.extend({ cloud: cloudName }),
    output: credentialInfo,
  },
  updateCredential: {
    method: 'PUT',
    path: '/v1/clouds/{cloud}/credentials/{name}',
    access: 'superuser',
    action: 'update credential',
    description: 'Models and leftovers use the new values from their next try.',
    input: newCredential.extend({ cloud: cloudName }),
    output: credentialInfo,
  },
  removeCredential: {
    method: 'DELETE',
    path: '/v1/clouds/{cloud}/credentials/{name}',
    access: 'superuser',
    action: 'remove credential',
    description: 'It is refused while a model or a leftover needs the credential.',
    input: z.strictObject({ cloud: cloudName, name: credentialName }),
    output: empty,
  },
  listResources: {
    method: 'GET',
    path: '/v1/resources',
    access: 'superuser',
    action: 'list cloud resources',
    description: 'All that the controller has in any cloud, leftovers included. `limit` counts models.',
    input: z.strictObject(paging),
    output: pageOf(resourceInfo),
  },
  getConstraints: {
    method: 'GET',
    path: '/v1/models/{model}/constraints',
    access: 'read',
    action: 'read constraints',
    description: "An application's, or without one the model's.",
    input: z.strictObject({ ...inModel, application: applicationName.optional() }),
    output: constraints,
  },
  setConstraints: {
    method: 'PUT',
    path: '/v1/models/{model}/constraints',
    access: 'write',
    action: 'set constraints',
    description: 'Replaces them all. Machines that exist stay as they are.',
    input: z.strictObject({
      ...inModel,
      application: applicationName.optional(),
      constraints: constraintsText,
    }),
    output: constraints,
  },
  retryProvisioning: {
    method: 'POST',
    path: '/v1/models/{model}/machines/{machine}/provisioning',
    access: 'write',
    action: 'retry provisioning',
    description: 'Asks the cloud again for a machine, or its storage, that it failed to make.',
    input: z.strictObject({ ...inModel, machine: machineId }),
    output: empty,
  },
} as const satisfies Record<string, Route>;
