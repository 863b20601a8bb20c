import * as z from 'zod';
import {
  applicationName,
  controllerName,
  endpointName,
  endpointReference,
  modelName,
  userName,
} from '../../names.ts';
import type { Route } from '../route.ts';
import { empty, inModel, message, pageOf, paging, sha256 } from '../schemas/common.ts';
import { egressSubnets } from '../schemas/exposure.ts';
import { consumerLabel, offerAccess, offerInfo, offerSummary, remoteController } from '../schemas/offer.ts';
import { relationStatus } from '../schemas/status.ts';

const inOffer = { ...inModel, offer: applicationName };
const inRelation = { ...inModel, relation: z.coerce.number().int().min(0) };
const address = z.url().max(500);

export const offerRoutes = {
  addOffer: {
    method: 'POST',
    path: '/v1/models/{model}/offers',
    access: 'admin',
    action: 'offer',
    description: 'Offering again under the same name may add endpoints.',
    input: z.strictObject({
      ...inModel,
      application: applicationName,
      endpoints: z.array(endpointName).min(1).max(100),
      name: applicationName.optional(),
    }),
    output: offerInfo,
  },
  findOffers: {
    method: 'GET',
    path: '/v1/offers',
    access: 'user',
    action: 'find offers',
    description: 'The offers that the caller may read, in one model or in all.',
    input: z.strictObject({ ...paging, model: modelName.optional() }),
    output: pageOf(offerInfo),
  },
  showOffer: {
    method: 'GET',
    path: '/v1/offers/{model}/{offer}',
    access: 'user',
    action: 'show offer',
    input: z.strictObject(inOffer),
    output: offerInfo,
  },
  grantOffer: {
    method: 'PUT',
    path: '/v1/offers/{model}/{offer}/grants/{user}/{access}',
    access: 'user',
    action: 'grant access',
    description: "Raises a user's access to at least this level. Needs admin access to the offer.",
    input: z.strictObject({ ...inOffer, user: userName, access: offerAccess }),
    output: z.object({ access: offerAccess }),
  },
  revokeOffer: {
    method: 'DELETE',
    path: '/v1/offers/{model}/{offer}/grants/{user}/{access}',
    access: 'user',
    action: 'revoke access',
    description:
      "Lowers a user's access to the level below this one. Losing consume suspends the user's relations.",
    input: z.strictObject({ ...inOffer, user: userName, access: offerAccess }),
    output: z.object({ access: offerAccess.optional() }),
  },
  addConsumer: {
    method: 'POST',
    path: '/v1/offers/{model}/{offer}/consumers',
    access: 'user',
    action: 'consume',
    description:
      'The first half of consuming, on the offering controller: admits a new token that is good for this ' +
      'offer alone. Needs consume access. A token that is not used within the hour lapses.',
    input: z.strictObject({ ...inOffer, tokenHash: sha256, consumer: consumerLabel }),
    output: z.object({ id: z.string(), offer: offerSummary }),
  },
  consume: {
    method: 'POST',
    path: '/v1/models/{model}/saas',
    access: 'write',
    action: 'consume',
    description:
      'The second half, on the consuming controller. Only a controller admin may name a controller that it ' +
      'does not know yet. A terminated SAAS of the same name is replaced, and a live one of the same offer is used.',
    input: z.strictObject({
      ...inModel,
      name: applicationName,
      controller: z.strictObject({ uuid: z.uuid(), name: controllerName, url: address }),
      offer: offerSummary,
      /** The id from `addConsumer`, and the token whose hash it was given. */
      consumer: z.uuid(),
      token: z.string().regex(/^[\w-]{20,200}$/, 'expected a token'),
      /** A relation to make in the same change, or neither is made. */
      integrate: z.tuple([endpointReference, endpointReference]).optional(),
      via: egressSubnets.optional(),
    }),
    output: z.object({
      name: z.string(),
      url: z.string(),
      relation: relationStatus.optional(),
      existed: z
        .boolean()
        .optional()
        .describe('Set if the model had this SAAS already, so the token was not used.'),
    }),
  },
  suspendRelation: {
    method: 'PUT',
    path: '/v1/models/{model}/relations/{relation}/suspension',
    access: 'admin',
    action: 'suspend relation',
    description: 'For a relation to an offer of this model.',
    input: z.strictObject({ ...inRelation, message: message.default('') }),
    output: empty,
  },
  resumeRelation: {
    method: 'DELETE',
    path: '/v1/models/{model}/relations/{relation}/suspension',
    access: 'admin',
    action: 'resume relation',
    input: z.strictObject(inRelation),
    output: empty,
  },
  listRemoteControllers: {
    method: 'GET',
    path: '/v1/remote-controllers',
    access: 'user',
    action: 'list remote controllers',
    input: z.strictObject(paging),
    output: pageOf(remoteController),
  },
  updateRemoteController: {
    method: 'PATCH',
    path: '/v1/remote-controllers/{controller}',
    access: 'superuser',
    action: 'update remote controller',
    description: 'By name or UUID. The controller at the new address must prove that it is the same one.',
    input: z.strictObject({ controller: controllerName, url: address }),
    output: remoteController,
  },
} as const satisfies Record<string, Route>;
