import type { StorageRequest } from '../../shared/contract/api/routes/application.ts';
import type { OfferAccess } from '../../shared/contract/api/schemas/offer.ts';
import type { OfferUrl } from '../offer/url.ts';
import type { Located } from './findings.ts';
import type { Placement } from './placement.ts';
import type { Spot } from './tree.ts';

/** What a bundle and its overlays ask for. A value that was faulty is left out, and is in the findings. */
export interface Bundle {
  kubernetes: Located<true> | undefined;
  applications: Map<string, BundleApplication>;
  machines: Map<string, BundleMachine>;
  /** Without a URL if that was faulty. */
  saas: Map<string, Located<OfferUrl | undefined>>;
  relations: Located<[string, string]>[];
}

export interface BundleMachine {
  at: Spot;
  constraints: Located<string> | undefined;
  base: Located<string> | undefined;
  annotations: Record<string, string>;
}

export interface BundleApplication extends BundleMachine {
  /** An absolute path, or a name on Charmhub. */
  charm: Located<string> | undefined;
  channel: Located<string> | undefined;
  revision: Located<number> | undefined;
  units: Located<number>;
  to: Located<Placement>[];
  /** Null asks for the charm's default. */
  options: Map<string, Located<OptionValue | null>>;
  storage: Located<StorageRequest>[];
  /** An absolute path, or a revision on Charmhub. */
  resources: Map<string, Located<string | number>>;
  /** Those named under `bindings`. */
  boundEndpoints: Located<string>[];
  /** Who may reach each endpoint, where "" stands for all of them. Empty if it is not exposed. */
  exposure: Map<string, Located<string[]>>;
  trust: Located<boolean> | undefined;
  offers: Map<string, BundleOffer>;
}

/** An option as it was typed, and as YAML reads it. Which applies depends on its type, which only the charm knows. */
export interface OptionValue {
  text: string;
  typed: unknown;
}

export interface BundleOffer {
  at: Spot;
  endpoints: Located<string>[];
  acl: Map<string, Located<OfferAccess>>;
}
