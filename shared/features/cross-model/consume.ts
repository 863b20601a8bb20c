import type { Output, Parsed } from '../../contract/api/routes/index.ts';
import { hashToken } from '../../contract/api/token.ts';
import { WispError } from '../../contract/errors.ts';
import type { Change } from '../../kernel/change.ts';
import type { KeyedContext } from '../../kernel/context.ts';
import { controllerUuid } from '../../kernel/identity.ts';
import { seal } from '../../kernel/keys.ts';
import { type Model, refuseIfDying } from '../../records/entities/model.ts';
import { describeRelation } from '../../records/entities/relation.ts';
import {
  referenceKey,
  referencesChanged,
  remoteControllers,
} from '../../records/entities/remote-controller.ts';
import { type Saas, saases, saasUrl } from '../../records/entities/saas.ts';
import type { User } from '../../records/entities/user.ts';
import { refuseTakenName } from '../applications/names.ts';
import { integrate } from '../relations/integrate.ts';
import { checkAddress, meet } from './peer.ts';

type Request = Parsed<'consume'>;

export async function consume(
  change: Change,
  context: KeyedContext,
  model: Model,
  user: User,
  request: Request,
): Promise<Output<'consume'>> {
  refuseIfDying(model);
  const key = saases.key(model.uuid, request.name);
  const previous = await change.get(key);
  change.guard(key);
  const existed = previous !== undefined && serves(previous, request);
  const saas = existed ? previous : await addSaas(change, context, model, user, request, previous);
  const relation = request.integrate && (await integrate(change, model, request.integrate, request.via));
  return {
    name: saas.name,
    url: saasUrl(saas),
    relation: relation && describeRelation(relation, false),
    existed: existed || undefined,
  };
}

/**
 * Whether an existing SAAS already satisfies the request, which makes `consume` idempotent.
 * One whose access is refused does not.
 */
function serves({ controller, offer, removal, endedAt, problem }: Saas, request: Request): boolean {
  const works = !removal && endedAt === undefined && problem?.reason !== 'access-refused';
  return works && controller === request.controller.uuid && offer.uuid === request.offer.uuid;
}

async function addSaas(
  change: Change,
  context: KeyedContext,
  model: Model,
  user: User,
  request: Request,
  previous: Saas | undefined,
): Promise<Saas> {
  const { name, offer, controller } = request;
  // A terminated SAAS has no reference and its relations are dying, so nothing is lost by replacing it.
  if (previous?.endedAt === undefined) await refuseTakenName(change, model, name, 'wisp consume URL NAME');
  const isOwn = controller.uuid === (await controllerUuid(context));
  if (isOwn && offer.modelUuid === model.uuid) {
    const hint = 'Integrate with its application directly.';
    throw new WispError('invalid-request', `offer "${offer.name}" is in this same model`, hint);
  }
  const id = context.newId();
  const saas: Saas = {
    id,
    name,
    controller: controller.uuid,
    controllerName: isOwn ? undefined : await referTo(change, context, user, controller, id),
    offer,
    consumer: request.consumer,
    token: seal(await context.controllerKey(), id, request.token),
    tokenHash: hashToken(request.token),
    relations: [],
    status: { current: 'unknown', message: '', since: change.now },
  };
  change.put(saases.key(model.uuid, name), saas);
  change.put(referenceKey(controller.uuid, id), {
    model: model.uuid,
    modelName: model.name,
    saas: name,
    saasId: id,
  });
  referencesChanged(change, controller.uuid);
  return saas;
}

/** Records a reference to the remote controller, pinning its key at first contact. Gives its name here. */
async function referTo(
  change: Change,
  context: KeyedContext,
  user: User,
  { uuid, name, url: given }: Request['controller'],
  reference: string,
): Promise<string> {
  const url = checkAddress(context, given);
  const known = await change.get(remoteControllers.key(uuid));
  if (known && known.url !== url) {
    const hint = `If it has moved, a controller admin can run "wisp update-remote-controller ${uuid} ${url}".`;
    throw new WispError('refused', `controller "${known.name}" is known at ${known.url}, not ${url}`, hint);
  }
  if (!known && !user.superuser) {
    const hint = 'Ask a controller admin to consume the first offer from it.';
    throw new WispError(
      'forbidden',
      `only a controller admin may introduce the remote controller "${name}"`,
      hint,
    );
  }
  const controller = known ?? {
    uuid,
    name,
    url,
    publicKey: await meet({ uuid, url }),
    generation: reference.slice(-12),
  };
  change.put(remoteControllers.key(uuid), { ...controller, lastReference: reference });
  return controller.name;
}
