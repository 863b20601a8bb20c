import { hashToken, newToken } from '../../shared/contract/api/token.ts';

/** The two calls of consuming, as the CLI makes them. `from` and `into` are control planes. */
export async function consume({
  from,
  offer,
  into,
  model,
  name = 'db',
  as = from.client,
  by = into.client,
  ...rest
}) {
  const token = newToken();
  const [offeringModel, offerName] = offer.split('.');
  const admitted = await as.call('addConsumer', {
    model: offeringModel,
    offer: offerName,
    tokenHash: hashToken(token),
    consumer: {
      controllerUuid: into.uuid,
      controller: 'near',
      model: model.name,
      modelUuid: model.uuid,
      saas: name,
    },
  });
  const controller = { uuid: from.uuid, name: 'far', url: rest.url ?? from.engines.apiUrl };
  const request = {
    model: model.name,
    name,
    controller,
    offer: admitted.offer,
    consumer: admitted.id,
    token,
  };
  await by.call('consume', { ...request, integrate: rest.integrate, via: rest.via });
  return token;
}
