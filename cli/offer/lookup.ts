import type { OfferInfo } from '../../shared/contract/api/schemas/offer.ts';
import {
  type Connection,
  type ControllerOptions,
  connect,
  type ModelChoice,
  type ModelOptions,
} from '../connection.ts';
import { CommandError, UsageError } from '../errors.ts';
import { formatOfferUrl, type OfferUrl } from './url.ts';

export interface FoundOffer extends Connection {
  offer: OfferInfo;
}

/** Gives the one name that an argument and a flag agree on, and refuses two different ones. */
export function agreed(kind: string, ...names: (string | undefined)[]): string | undefined {
  const [name, other] = new Set(names.filter((given) => given !== undefined));
  if (other !== undefined) throw new UsageError(`both ${kind} "${name}" and ${kind} "${other}" are named`);
  return name;
}

/** The one model that the flags and the arguments name between them, if they name any. */
export function agreedModel(
  options: ModelOptions & ControllerOptions,
  ...named: (ModelChoice | undefined)[]
): ModelChoice | undefined {
  const choices = [options.model, ...named];
  const choice = {
    controller: agreed('controller', options.controller, ...choices.map((given) => given?.controller)),
    owner: agreed('user', ...choices.map((given) => given?.owner)),
    model: agreed('model', ...choices.map((given) => given?.model)),
  };
  return choice.controller || choice.model ? choice : undefined;
}

/** `controller` is for a URL that names none. */
export async function lookUpOffer(url: OfferUrl, controller?: string): Promise<FoundOffer> {
  const connection = await connect(url.controller ?? controller);
  const offer = await connection.client.call('showOffer', { model: url.model, offer: url.offer });
  if (url.owner !== undefined && url.owner !== offer.owner) {
    throw new CommandError(
      `offer "${formatOfferUrl(url)}" not found`,
      `Did you mean ${connection.prefix}${offer.url}?`,
    );
  }
  return { ...connection, offer };
}
