import type * as z from 'zod';
import {
  applicationName,
  controllerName,
  endpointName,
  modelName,
  userName,
} from '../../shared/contract/names.ts';
import { UsageError } from '../errors.ts';
import { valid } from '../input/values.ts';

export const OFFER_URL_FORM = '[controller:][user/]model.offer';

/** A controller's name has no dot, so a colon after the dot always starts an endpoint. */
const PARTS = /^(?:([^:./]+):)?(?:([^:/]+)\/)?([^:./]+)?(?:\.([^:./]+)(?::([^:]+))?)?$/;

export interface PartialOfferUrl {
  controller?: string | undefined;
  owner?: string | undefined;
  model?: string | undefined;
  offer?: string | undefined;
  endpoint?: string | undefined;
}

export interface OfferUrl extends PartialOfferUrl {
  model: string;
  offer: string;
}

/** No name of an application, endpoint, offer or model has a dot or a slash. */
export function looksLikeOfferUrl(text: string): boolean {
  return /[./]/.test(text);
}

function refusal(text: string, fault: string): UsageError {
  return new UsageError(`the offer URL ${JSON.stringify(text)} ${fault}`, `Write it as ${OFFER_URL_FORM}.`);
}

function parse(text: string): PartialOfferUrl {
  const [whole, controller, owner, model, offer, endpoint] = PARTS.exec(text) ?? [];
  if (!whole) throw refusal(text, 'is not valid');
  const checked = (schema: z.ZodType<string>, part?: string): string | undefined =>
    part && valid(schema)(part);
  return {
    controller: checked(controllerName, controller),
    owner: checked(userName, owner),
    model: checked(modelName, model),
    offer: checked(applicationName, offer),
    endpoint: checked(endpointName, endpoint),
  };
}

function withoutEndpoint<Url extends PartialOfferUrl>(text: string, url: Url): Url {
  if (url.endpoint) throw refusal(text, 'names an endpoint, and this command takes the whole offer');
  return url;
}

export function offerUrlWithEndpoint(text: string): OfferUrl {
  const { model, offer, ...rest } = parse(text);
  if (!model) throw refusal(text, 'names no model');
  if (!offer) throw refusal(text, 'names no offer');
  return { ...rest, model, offer };
}

export function offerUrl(text: string): OfferUrl {
  return withoutEndpoint(text, offerUrlWithEndpoint(text));
}

/** Any part may be left out: `prod:`, `admin/`, `admin/data`. */
export function partialOfferUrl(text: string): PartialOfferUrl {
  return withoutEndpoint(text, parse(text));
}

export function formatOfferUrl({ controller, owner, model, offer }: OfferUrl): string {
  return `${controller ? `${controller}:` : ''}${owner ? `${owner}/` : ''}${model}.${offer}`;
}
